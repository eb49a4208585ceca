# protobuf-c's code for pprof.proto. Newer releases of protobuf-c ship only a plug-in for protoc.
PROTOC_C ?= $(if $(shell command -v protoc-c),protoc-c,protoc)
GENERATED += $(BUILD)/gen/pprof.pb-c.h
FORMATS_OBJECTS += $(BUILD)/obj/gen/pprof.pb-c.o

$(BUILD)/gen/%.pb-c.c $(BUILD)/gen/%.pb-c.h: formats/codecs/pprof/%.proto | check-libraries
	@mkdir -p $(@D)
	@echo "  PROTO $<"
	@command -v $(PROTOC_C) >/dev/null || \
	    { echo "flamepipe cannot be built without protoc-c (Debian: protobuf-c-compiler)" >&2; false; }
	@$(PROTOC_C) --proto_path=$(<D) --c_out=$(@D) $<

$(BUILD)/obj/gen/pprof.pb-c.o: $(BUILD)/gen/pprof.pb-c.c
	@mkdir -p $(@D)
	@echo "  CC    $<"
	@$(COMPILE) -c $< -o $@
