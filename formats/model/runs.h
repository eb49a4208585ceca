/* The two sides of a comparison. */
#pragma once

enum side {
    SIDE_BEFORE,
    SIDE_AFTER,
    SIDES,
};
