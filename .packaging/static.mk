# A collect that is one file and needs no library. It carries the one that it preloads.
STATIC_COLLECT := $(BUILD)/static/collect

.PHONY: static
static: $(STATIC_COLLECT)

$(BUILD)/static/preload_image.o: .packaging/preload_image.S $(filter $(PRELOAD_LIBRARY),$(PRODUCTS))
	@mkdir -p $(@D)
	@$(CC) $(if $(word 2,$^),-DLIBRARY='"$(word 2,$^)"') -c $< -o $@

$(STATIC_COLLECT): $(BUILD)/obj/collect/main.o $(BUILD)/static/preload_image.o $(BUILD)/obj/collect.a $(BUILD)/obj/formats.a
	@echo "  LINK  $@"
	@$(LINK) -static -s $^ $(shell $(PKG_CONFIG) --static --libs $(COLLECT_PACKAGES)) -lm -o $@
