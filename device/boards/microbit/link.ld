ENTRY(reset)

MEMORY {
    FLASH : ORIGIN = 0x00000000, LENGTH = 32K /* The two slots take the rest. */
    RAM   : ORIGIN = 0x20000000, LENGTH = 16K
}

SECTIONS {
    .text : { vector_table = .; KEEP(*(.vectors)) *(.text*) *(.rodata*) . = ALIGN(8); } > FLASH

    /* Lowest, so that an overflow faults and corrupts nothing. */
    .stack (NOLOAD) : { . += 1792; stack_top = .; } > RAM
    .data : { *(.data*) . = ALIGN(4); } > RAM AT > FLASH
    .bss (NOLOAD) : { *(.bss*) *(COMMON) . = ALIGN(4); } > RAM

    /DISCARD/ : { *(.ARM.exidx*) *(.ARM.extab*) }
}

data_source = LOADADDR(.data);
data_start = ADDR(.data);
data_end = data_start + SIZEOF(.data);
bss_start = ADDR(.bss);
bss_end = bss_start + SIZEOF(.bss);

ASSERT(vector_table == 0, "the vectors must come first")
