ENTRY(reset)

MEMORY {
    FLASH : ORIGIN = 0x00000000, LENGTH = 128K
    SRAM  : ORIGIN = 0x5C000000, LENGTH = 256K
}

SECTIONS {
    .boot : { KEEP(*(.boot)) . = ALIGN(32); } > FLASH

    /* First, since its 16 KB alignment would waste room anywhere else. */
    .page_table (NOLOAD) : { *(.bss.page_table) } > SRAM
    .stack (NOLOAD) : { . += 8K; stack_top = .; } > SRAM
    .text : { *(.text*) *(.rodata*) *(.data*) . = ALIGN(32); } > SRAM AT > FLASH
    /* On pages of its own, since emulators are slow at stores beside code. */
    .bss (NOLOAD) : ALIGN(4K) { *(SORT_BY_ALIGNMENT(.bss*)) *(COMMON) . = ALIGN(32); } > SRAM

    /DISCARD/ : { *(.ARM.exidx*) *(.ARM.extab*) }
}

image_source = LOADADDR(.text);
image_start = ADDR(.text);
image_end = image_start + SIZEOF(.text);
bss_start = ADDR(.bss);
bss_end = bss_start + SIZEOF(.bss);
sram_start = ORIGIN(SRAM);

ASSERT(reset == 0, "the vectors must come first")
