#include "platform/windows/assembly.h"

asm(R"(
    .macro swap_stack_bounds from, to
    mov %gs:0x1478, %rax
    mov %rax, (\from)
    mov %gs:0x8, %rax
    mov %rax, 8(\from)
    mov %gs:0x10, %rax
    mov %rax, 16(\from)
    mov %gs:0x0, %rax
    mov %rax, 24(\from)
    mov (\to), %rax
    mov %rax, %gs:0x1478
    mov 8(\to), %rax
    mov %rax, %gs:0x8
    mov 16(\to), %rax
    mov %rax, %gs:0x10
    mov 24(\to), %rax
    mov %rax, %gs:0x0
    .endm

    .text
    .balign 16
    .globl fencepost_call_on_stack
    .seh_proc fencepost_call_on_stack
fencepost_call_on_stack:
    .irp register, rbp, rbx, rsi, rdi, r12, r13, r14, r15
    push %\register
    .seh_pushreg %\register
    .endr
    sub $168, %rsp
    .seh_stackalloc 168
    mov %rsp, %rbp
    .seh_setframe %rbp, 0
    .irp number, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    movaps %xmm\number, 16 * \number - 96(%rsp)
    .seh_savexmm %xmm\number, 16 * \number - 96
    .endr
    .seh_endprologue
    mov %rcx, %rbx
    mov 24(%rbx), %rax
    mov %rsp, (%rax)
    mov %rsp, 56(%rbx)
    mov 32(%rbx), %rsi
    mov 40(%rbx), %rdi
    swap_stack_bounds %rsi, %rdi
    cmpq $0, 48(%rbx)
    cmovne 48(%rbx), %rbp
    mov 16(%rbx), %rsp
    sub $32, %rsp
    mov (%rbx), %rcx
    call *8(%rbx)
    swap_stack_bounds %rdi, %rsi
    mov 56(%rbx), %rbp
    lea 168(%rbp), %rsp
    .irp register, r15, r14, r13, r12, rdi, rsi, rbx, rbp
    pop %\register
    .endr
    ret
    .seh_endproc

    .balign 16
    .globl fencepost_get_registers
fencepost_get_registers:
    mov (%rsp), %rax
    mov %rax, (%rcx)
    lea 8(%rsp), %rax
    mov %rax, 8(%rcx)
    mov %rdx, 16(%rcx)
    mov %rbp, (%rdx)
    ret

    .balign 16
    .globl fencepost_tripwires
fencepost_tripwires:
    .set .Lwire, 0
    .rept 128
    .balign 16
    mov $.Lwire, %eax
    jmp fencepost_pass_wire
    .set .Lwire, .Lwire + 1
    .endr

    .balign 16
    .seh_proc fencepost_pass_wire
fencepost_pass_wire:
    sub $88, %rsp
    .seh_stackalloc 88
    .seh_endprologue
    mov %rcx, 96(%rsp)
    mov %rdx, 104(%rsp)
    mov %r8, 112(%rsp)
    mov %r9, 120(%rsp)
    movaps %xmm1, 32(%rsp)
    movaps %xmm2, 48(%rsp)
    movaps %xmm3, 64(%rsp)
    mov %eax, %edx
    call fencepost_trip
    mov 96(%rsp), %rcx
    mov 104(%rsp), %rdx
    mov 112(%rsp), %r8
    mov 120(%rsp), %r9
    movaps 32(%rsp), %xmm1
    movaps 48(%rsp), %xmm2
    movaps 64(%rsp), %xmm3
    add $88, %rsp
    rex64 jmp *%rax
    .seh_endproc
)");
