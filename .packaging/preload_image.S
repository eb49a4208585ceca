/* The preloaded library as data, for `make static`. collect/engines/preloading/link.c reads it. */
#ifdef LIBRARY
    .section .rodata
    .globl preload_image, preload_image_end
preload_image:
    .incbin LIBRARY
preload_image_end:
#endif
    .section .note.GNU-stack, "", %progbits
