#include "render/views/viewer/assets.h"

const char viewer_svg_script[] =
#include "viewer/svg.js.inc"
    ;

const char viewer_svg_style[] =
#include "viewer/svg.css.inc"
    ;

const char viewer_page_script[] =
#include "viewer/page.js.inc"
    ;

const char viewer_page_style[] =
#include "viewer/page.css.inc"
    ;
