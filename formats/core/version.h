#pragma once

#define FLAMEPIPE_VERSION "0.1.0"
