//go:build !purego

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

#define JOIN(low, high, result) SHLQ $32, high; ORQ high, low; MOVQ low, result

// func classifyAVX2(block string) (stops, backslashes, common uint64)
TEXT ·classifyAVX2(SB), NOSPLIT, $0-40
	MOVQ         block_base+0(FP), SI
	VPBROADCASTD wanted<>+0(SB), Y8
	VPBROADCASTD wanted<>+4(SB), Y9
	VPBROADCASTD wanted<>+8(SB), Y10
	VPBROADCASTD wanted<>+12(SB), Y11
	VPBROADCASTD wanted<>+16(SB), Y12
	HALF(0(SI), AX, BX, CX)
	HALF(32(SI), R8, R9, R10)
	JOIN(AX, R8, stops+16(FP))
	JOIN(BX, R9, backslashes+24(FP))
	JOIN(CX, R10, common+32(FP))
	VZEROUPPER
	RET
