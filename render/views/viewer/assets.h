/* The viewer's scripts and style sheets, as viewer.mk bundles them. They are ASCII, and safe in CDATA and in HTML. */
#pragma once

extern const char viewer_svg_script[], viewer_svg_style[];
extern const char viewer_page_script[], viewer_page_style[];
