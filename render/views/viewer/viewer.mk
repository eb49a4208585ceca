# Embeds the viewer in render. Its files are ES modules for the sake of linters and tests; `bundle` joins them.
VIEWER_SHARED := $(addprefix render/views/viewer/,dom.js text.js label.js remembering.js tree.js functions.js cursor.js \
    timeline.js payload.js address.js noise.js range_diff.js chart.js choice.js search.js search_bar.js axis.js \
    painter.js stage.js tooltip.js chrome.js strips.js lane_list.js timeline_bar.js timeline_panel.js keys.js viewer.js)
VIEWER_GEN := $(BUILD)/gen/viewer
GENERATED += $(addprefix $(VIEWER_GEN)/,svg.js.inc svg.css.inc page.js.inc page.css.inc)

$(VIEWER_GEN)/svg.js.inc: $(VIEWER_SHARED) render/views/viewer/svg_main.js
$(VIEWER_GEN)/page.js.inc: $(VIEWER_SHARED) $(addprefix render/views/viewer/,regroup.js tables.js page_main.js)
$(VIEWER_GEN)/svg.css.inc: $(addprefix render/views/viewer/,viewer.css timeline.css)
$(VIEWER_GEN)/page.css.inc: $(addprefix render/views/viewer/,viewer.css timeline.css page.css)
$(VIEWER_GEN)/%.inc: render/views/viewer/bundle
	@mkdir -p $(@D)
	@$< $(filter-out $<,$^) > $@
