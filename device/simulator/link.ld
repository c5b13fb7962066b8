/* Programs that the simulator calls into directly. Data is loaded in place, so they need no
 * start-up code. */
MEMORY {
    CODE (rx) : ORIGIN = 0x00010000, LENGTH = 64M
    RAM (rw) : ORIGIN = 0x20000000, LENGTH = 32M /* The stack and SPARE_RAM lie above. */
}

SECTIONS {
    /* The runtime first, as in the agent. Its start is the loader, which no job runs, and so the
     * model's busy header has those sets of a small cache to itself. */
    .text : { *(EXCLUDE_FILE(*harness*) .text*) *(.text*) } > CODE
    .rodata : { *(.rodata*) constants_end = .; } > CODE
    .data : { *(.data*) } > RAM
    .bss : { *(.bss*) *(COMMON) } > RAM
    /DISCARD/ : { *(.ARM.exidx*) *(.ARM.extab*) }
}
