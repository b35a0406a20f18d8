//go:build !purego

#include "go_asm.h"
#include "textflag.h"

DATA wanted<>+0(SB)/4, $"\"\"\"\""
DATA wanted<>+4(SB)/4, $"\\\\\\\\"
DATA wanted<>+8(SB)/4, $"nnnn"
DATA wanted<>+12(SB)/4, $"tttt"
DATA wanted<>+16(SB)/4, $0x1f1f1f1f
GLOBL wanted<>(SB), RODATA|NOPTR, $20

// HALF classifies 32 bytes.
#define HALF(bytes, stops, backslashes, common) \
	VMOVDQU   bytes, Y0;       \
	VPCMPEQB  Y0, Y8, Y1;      \ // quotes
	VPCMPEQB  Y0, Y9, Y2;      \ // backslashes
	VPCMPEQB  Y0, Y10, Y3;     \ // n
	VPCMPEQB  Y0, Y11, Y4;     \ // t
	VPMINUB   Y0, Y12, Y5;     \
	VPCMPEQB  Y0, Y5, Y5;      \ // control bytes
	VPOR      Y1, Y5, Y5;      \
	VPOR      Y1, Y2, Y1;      \
	VPOR      Y3, Y4, Y3;      \
	VPOR      Y1, Y3, Y3;      \
	VPMOVMSKB Y5, stops;       \
	VPMOVMSKB Y2, backslashes; \
	VPMOVMSKB Y3, common

#define JOIN(low, high) SHLQ $32, high; ORQ high, low

// func nextBlockAVX2(text string, carry uint64, b *block)
TEXT ·nextBlockAVX2(SB), NOSPLIT, $0-32
	MOVQ         text_base+0(FP), SI
	MOVQ         text_len+8(FP), DI
	LEAQ         -128(SI)(DI*1), DI       // past this, no other whole block follows
	MOVQ         carry+16(FP), DX
	XORQ         R11, R11                 // the backslashes that were passed over
	MOVQ         $0xaaaaaaaaaaaaaaaa, R12 // the odd bits
	VPBROADCASTD wanted<>+0(SB), Y8
	VPBROADCASTD wanted<>+4(SB), Y9
	VPBROADCASTD wanted<>+8(SB), Y10
	VPBROADCASTD wanted<>+12(SB), Y11
	VPBROADCASTD wanted<>+16(SB), Y12

loop:
	HALF(0(SI), AX, BX, CX)
	HALF(32(SI), R8, R9, R10)
	JOIN(AX, R8)  // stops
	JOIN(BX, R9)  // backslashes
	JOIN(CX, R10) // bytes that are common in escapes

	// This is afterEscapes. It leaves inEscape in R8, and the next carry in DX.
	MOVQ DX, R9
	NOTQ R9
	ANDQ BX, R9        // free
	LEAQ (R9)(R9*1), R10
	ORQ  R12, R10
	SUBQ R9, R10
	XORQ R12, R10      // marks
	MOVQ BX, R8
	ORQ  DX, R8
	XORQ R10, R8
	MOVQ R10, DX
	ANDQ BX, DX
	SHRQ $63, DX

	MOVQ R8, R9
	NOTQ R9
	ANDQ R9, AX // stops that are not escaped
	NOTQ CX
	ANDQ R8, CX // rare escapes
	MOVQ AX, R9
	ORQ  CX, R9
	JNZ  done
	CMPQ SI, DI
	JHI  done

	POPCNTQ BX, BX
	ADDQ    BX, R11
	ADDQ    $64, SI
	JMP     loop

done:
	VZEROUPPER
	SUBQ text_base+0(FP), SI
	MOVQ b+24(FP), DI
	MOVQ SI, block_skipped(DI)
	MOVQ R11, block_skippedBackslashes(DI)
	MOVQ AX, block_stops(DI)
	MOVQ BX, block_backslashes(DI)
	MOVQ CX, block_rare(DI)
	MOVQ DX, block_carry(DI)
	RET
