/* Runs each of many x86-64 instructions on each record of the input. Only the oracle looks at the results. */
#include <stdint.h>
#include <unistd.h>

/* Three vectors, then room for stores. */
static _Alignas(32) uint8_t record[160];

/* The instructions, each after `load` and with the operands. */
#define EACH(load, instructions, operands) ".irp op," instructions "\n" load "\\op " operands "\n.endr\n"
#define RUN(code)                                                                                                      \
    __asm__ volatile(code : : "b"(record) : "rax", "rcx", "rdx", "rsi", "rdi", "xmm0", "xmm1", "xmm2", "cc", "memory")

#define RAX "mov (%%rbx), %%rax\n"
#define SIZES(instructions)                                                                                            \
    EACH(RAX, instructions, "%%dl, %%al") EACH(RAX, instructions, "%%dx, %%ax") WORDS(instructions)
#define WORDS(instructions) EACH(RAX, instructions, "%%edx, %%eax") EACH(RAX, instructions, "%%rdx, %%rax")
#define ON_RAX(instructions, source)                                                                                   \
    EACH(RAX, instructions, source "%%ah")                                                                             \
    EACH(RAX, instructions, source "%%ax")                                                                             \
    EACH(RAX, instructions, source "%%eax") EACH(RAX, instructions, source "%%rax")
#define OPERANDS "mov 32(%%rbx), %%rdx\nmov 64(%%rbx), %%rcx\n"
#define CONDITIONS(name) name "o," name "b," name "e," name "be," name "s," name "p," name "l," name "le"

static void integers(void)
{
    RUN(OPERANDS SIZES("add,adc,sub,sbb,and,or,xor,cmp,test,cmpxchg") WORDS("imul,bsf,bsr,bt,bts,btr,btc"));
    RUN(OPERANDS ON_RAX("inc,dec,neg,not", "") ON_RAX("shl,shr,sar,rol,ror,rcl,rcr", "$1, "));
    RUN(OPERANDS ON_RAX("shl,shr,sar,rol,ror", "%%cl, ") ON_RAX("mul,imul", ""));
    RUN(OPERANDS EACH(RAX "add %%rdx, %%rax\ninc %%rax\n", "shl,shr,sar,rol,ror,rcl", "%%cl, %%rax"));
    RUN(OPERANDS EACH(RAX "add %%rdx, %%rax\ninc %%rax\n", "shld,shrd", "%%cl, %%edx, %%eax") "stmxcsr 144(%%rbx)\n");
    RUN(OPERANDS EACH(RAX, "shld,shrd", "%%cl, %%rdx, %%rax") EACH(RAX, "shld,shrd", "$7, %%edx, %%eax"));
    RUN(OPERANDS RAX "cmp %%rdx, %%rax\n" EACH("", CONDITIONS("set"), "%%cl") WORDS(CONDITIONS("cmov")) "lahf\nsahf\n");
    RUN(OPERANDS EACH(RAX, "cbw,cwde,cdqe,cwd,cdq,cqo,cmc", "") EACH(RAX, "bswap", "%%rax") SIZES("xadd,xchg"));
    RUN(OPERANDS "or $2, %%rcx\nbtr $2, %%rcx\n" RAX "cqo\nidiv %%rcx\n" RAX "cdq\nidiv %%ecx\n" RAX
                 "cwd\nidiv %%cx\n" RAX "xor %%edx, %%edx\ndiv %%rcx\n" RAX "div %%rcx\n" RAX
                 "movzbl %%al, %%eax\ndiv %%cl\n");
    RUN(OPERANDS EACH(RAX, "\"lock xadd\",\"lock cmpxchg\",xchg,\"lock or\"", "%%rdx, 96(%%rbx)"));
    RUN(RAX EACH("mov %%rbx, %%rsi\nlea 96(%%rbx), %%rdi\nmov $2, %%ecx\n",
                 "\"repe cmpsb\",\"rep movsq\",\"repe cmpsb\",\"repne scasb\",\"rep stosw\",lodsl", ""));
}

#define XMM0 "movaps (%%rbx), %%xmm0\n"
#define XMM1 "movaps 32(%%rbx), %%xmm1\n"
#define PACKED_INTEGERS                                                                                                \
    "paddb,paddw,paddd,paddq,psubb,psubw,psubd,psubq,paddsb,paddsw,paddusb,paddusw,psubsb,psubsw,psubusb,psubusw,"     \
    "pand,pandn,por,pxor,pavgb,pavgw,pmullw,pmulld,pmulhw,pmulhuw,pmulhrsw,pmuludq,pmuldq,pmaddwd,pmaddubsw,psadbw,"   \
    "pcmpeqb,pcmpeqw,pcmpeqd,pcmpeqq,pcmpgtb,pcmpgtw,pcmpgtd,pcmpgtq,pminub,pminuw,pminud,pminsb,pminsw,pminsd,"       \
    "pmaxub,pmaxuw,pmaxud,pmaxsb,pmaxsw,pmaxsd,packsswb,packssdw,packuswb,packusdw,punpcklbw,punpcklwd,punpckldq,"     \
    "punpcklqdq,punpckhbw,punpckhwd,punpckhdq,punpckhqdq,pshufb,psignb,psignw,psignd,phaddw,phaddd,phsubw,phaddsw"
#define PACKED_FLOATS                                                                                                  \
    "addps,addpd,subps,subpd,mulps,mulpd,divps,divpd,minps,minpd,maxps,maxpd,cmpeqps,cmpltpd,cmpleps,cmpunordpd,"      \
    "cmpneqpd,cmpnltps,cmpnlepd,cmpordps,haddps,hsubpd,addsubps,andnps,unpcklps,unpckhpd"
#define SCALAR_FLOATS                                                                                                  \
    "addss,addsd,subss,subsd,mulss,mulsd,divss,divsd,minss,minsd,maxss,maxsd,sqrtss,sqrtsd,cmpeqss,cmpltsd,cmpless,"   \
    "cmpunordsd,cmpnless,cvtss2sd,cvtsd2ss,movss,movsd,movhlps,movlhps"
#define UNARY "pabsb,pabsw,pabsd,sqrtps,sqrtpd,cvtdq2ps,cvtps2dq,cvttps2dq,movshdup,movddup,ptest"
#define WIDENING "pmovsxbw,pmovsxbd,pmovsxwq,pmovsxdq,pmovzxbw,pmovzxbq,pmovzxwd,pmovzxdq,cvtdq2pd,cvtps2pd"
#define SHIFTS "psllw,pslld,psllq,psrlw,psrld,psrlq,psraw,psrad"
#define WITH_MASK "shufps,shufpd,palignr,pblendw,blendps"

static void sse(void)
{
    RUN(XMM1 EACH(XMM0, PACKED_INTEGERS "," PACKED_FLOATS "," SCALAR_FLOATS "," SHIFTS, "%%xmm1, %%xmm0"));
    RUN(XMM0 XMM1 EACH("", UNARY "," WIDENING ",cvtpd2ps,cvtpd2dq,cvttpd2dq,comiss,ucomisd", "%%xmm1, %%xmm0"));
    RUN(XMM1 EACH(XMM0, WITH_MASK ",pshufd,pshuflw,pshufhw,insertps", "$13, %%xmm1, %%xmm0"));
    RUN(EACH(XMM0, SHIFTS ",pslldq,psrldq", "$5, %%xmm0") EACH(XMM0, "pblendvb,blendvpd", "32(%%rbx), %%xmm0"));
    RUN(XMM1 ".irp mode,0,1,2,3,4\n" EACH("", "roundss,roundsd,roundps", "$\\mode, %%xmm1, %%xmm0") ".endr\n");
    RUN(XMM1 EACH("", "cvtss2si,cvttss2si,cvtsd2si,cvttsd2si,pmovmskb,movmskps,movmskpd", "%%xmm1, %%eax"));
    RUN(XMM1 EACH("", "cvtss2si,cvttss2si,cvtsd2si,cvttsd2si,movq", "%%xmm1, %%rax"));
    RUN(RAX EACH("", "cvtsi2ss,cvtsi2sd", "%%rax, %%xmm0") EACH("", "cvtsi2ss,cvtsi2sd,movd", "%%eax, %%xmm0"));
    RUN(RAX EACH("", "pinsrb,pinsrw,pinsrd", "$3, %%eax, %%xmm0")
            EACH(XMM0, "pextrb,pextrw,pextrd", "$3, %%xmm0, %%eax"));
    RUN(OPERANDS WORDS("popcnt,crc32") "crc32b %%dl, %%eax\ncrc32w %%dx, %%eax\n");
}

#define YMM0 "vmovaps 64(%%rbx), %%ymm0\n"
#define YMMS "vmovaps (%%rbx), %%ymm2\nvmovaps 32(%%rbx), %%ymm1\n"
#define EACH_V(instructions, operands) ".irp op," instructions "\nv\\op " operands "\n.endr\n"
#define FUSED(kind) "vfmadd132" kind ",vfmsub213" kind ",vfnmadd231" kind ",vfnmsub132" kind

static void avx2(void)
{
    RUN(YMMS EACH_V(PACKED_INTEGERS "," PACKED_FLOATS ",permd,permilps,psllvd,psrlvq,psravd",
                    "%%ymm1, %%ymm2, %%ymm0"));
    RUN(YMMS EACH_V(SCALAR_FLOATS, "%%xmm1, %%xmm2, %%xmm0") EACH_V(SHIFTS, "%%xmm1, %%ymm2, %%ymm0"));
    RUN(YMMS EACH_V(UNARY ",testps", "%%ymm1, %%ymm0") EACH_V(WIDENING ",pbroadcastb,broadcastsd", "%%xmm1, %%ymm0"));
    RUN(YMMS EACH_V(WITH_MASK ",perm2i128,pblendd", "$19, %%ymm1, %%ymm2, %%ymm0"));
    RUN(YMMS EACH_V(SHIFTS ",permq,pshufd,psrldq", "$11, %%ymm1, %%ymm0") "vpmovmskb %%ymm1, %%eax\n");
    RUN(YMMS "vpclmulqdq $1, %%xmm1, %%xmm2, %%xmm0\nvmovdqu %%ymm1, 97(%%rbx)\nvextracti128 $1, %%ymm2, 96(%%rbx)\n");
    RUN(YMMS EACH(YMM0, FUSED("ss") "," FUSED("sd"), "%%xmm1, %%xmm2, %%xmm0"));
    RUN(YMMS EACH(YMM0, FUSED("ps") "," FUSED("pd") ",vfmaddsub213pd", "%%ymm1, %%ymm2, %%ymm0") "vzeroupper\n");
    RUN(OPERANDS WORDS("lzcnt,tzcnt,blsi,blsr,blsmsk") "rorx $9, %%rdx, %%rax\nmovbe (%%rbx), %%eax\n");
    RUN(OPERANDS EACH("", "andn,bextr,bzhi,shlx,shrx,sarx,pdep,pext,mulx", "%%rcx, %%rdx, %%rax"));
    RUN(OPERANDS EACH("", "andn,bextr,bzhi,shlx,shrx,sarx,pdep,pext,mulx", "%%ecx, %%edx, %%eax"));
}

/* An argument says that the processor has x86-64-v3. */
int main(int argc, char **argv)
{
    (void)argv;
    while (read(STDIN_FILENO, record, 96) == 96) {
        integers();
        sse();
        if (argc > 1)
            avx2();
    }
    return 0;
}
