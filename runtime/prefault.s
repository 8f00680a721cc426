# The binary's entry on x86-64. glibc is about to relocate some 150 pages, and one call copies them sooner than a
# fault for each. Before Linux 5.14 the call fails, which changes nothing.
.globl prefault_and_start
.section .text.main.prefault, "ax"
prefault_and_start:
    mov %rdx, %r12                      # The loader's exit function, for glibc.
    lea __init_array_start(%rip), %rdi
    and $-4096, %rdi
    lea _DYNAMIC(%rip), %rsi
    sub %rdi, %rsi
    mov $23, %edx                       # MADV_POPULATE_WRITE
    mov $28, %eax                       # madvise
    syscall
    mov %r12, %rdx
    jmp _start

.section .note.GNU-stack, "", @progbits
