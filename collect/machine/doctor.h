/* --doctor: what this machine allows this user, found by trying, and the command that would allow more. */
#pragma once

#include <stdio.h>

void doctor_print(FILE *stream);
