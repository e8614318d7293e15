#include "engine/arch/vex.h"

#include <setjmp.h>
#include <string.h>

typedef struct {
    Emitter *emitter;
    const VexGuest *guest;
    const IRSB *block;
    Parts *temporaries;
    bool selects;
    bool fuses;          /* a multiplication and an addition */
    bool may_keep_flags; /* as a shift by a count of zero does */
} Lifting;

static jmp_buf vex_failed;

G_NORETURN static void on_vex_failure(void)
{
    longjmp(vex_failed, 1);
}

static void on_vex_log(const HChar *text G_GNUC_UNUSED, SizeT length G_GNUC_UNUSED)
{
}

static Bool never_chase(void *opaque G_GNUC_UNUSED, Addr address G_GNUC_UNUSED)
{
    return False;
}

static UInt no_self_check(void *opaque G_GNUC_UNUSED, VexRegisterUpdates *updates G_GNUC_UNUSED,
                          const VexGuestExtents *extents G_GNUC_UNUSED)
{
    return 0;
}

/* Sets the known register before the instruction, so that libVEX's optimiser folds its value in. */
static Bool state_what_is_known(void *opaque, IRSB *block)
{
    const VexGuest *guest = opaque;
    if (guest->known_offset)
        addStmtToIRSB(block, IRStmt_Put((Int)guest->known_offset, IRExpr_Const(IRConst_U32(guest->known_bits))));
    return False;
}

static void start_vex(void)
{
    static bool started;
    if (started)
        return;
    started = true;
    VexControl control;
    LibVEX_default_VexControl(&control);
    control.iropt_level = 1;
    control.iropt_unroll_thresh = 0;
    control.guest_max_insns = 1;
    control.guest_chase = False;
    LibVEX_Init(on_vex_failure, on_vex_log, 0, &control);
}

/* Valid until the next call. */
static const IRSB *run_vex(const VexGuest *guest, bool big_endian, const uint8_t *bytes, uint64_t address)
{
    VexGuestExtents extents;
    VexTranslateArgs args = {
        .arch_guest = guest->arch,
        .arch_host = guest->arch,
        .guest_bytes = bytes,
        .guest_bytes_addr = address,
        .guest_extents = &extents,
        .callback_opaque = (void *)guest,
        .preamble_function = state_what_is_known,
        .chase_into_ok = never_chase,
        .needs_self_check = no_self_check,
        .disp_cp_xassisted = bytes, /* must be set, though no code is generated */
    };
    LibVEX_default_VexArchInfo(&args.archinfo_guest);
    args.archinfo_guest.hwcaps = guest->capabilities;
    args.archinfo_guest.endness = big_endian ? VexEndnessBE : VexEndnessLE;
    args.archinfo_guest.arm64_dMinLine_lg2_szB = args.archinfo_guest.arm64_iMinLine_lg2_szB = 6;
    args.archinfo_host = args.archinfo_guest;
    LibVEX_default_VexAbiInfo(&args.abiinfo_both);
    args.abiinfo_both.guest_stack_redzone_size = 128;
    args.abiinfo_both.guest_amd64_assume_fs_is_const = True;
    start_vex();
    if (setjmp(vex_failed))
        return NULL;
    VexTranslateResult result;
    VexRegisterUpdates updates;
    return LibVEX_FrontEnd(&args, &result, &updates);
}

static unsigned type_width(IRType type)
{
    return type == Ity_I1 ? 1 : 8 * (unsigned)sizeofIRType(type);
}

static Parts unsupported(Lifting *l)
{
    l->emitter->unsupported = true;
    return one_part(emit_constant(l->emitter, 0, 64));
}

/* A vector constant has one bit for each byte. */
static Parts vector_constant(Lifting *l, uint32_t mask, unsigned count)
{
    Parts parts = {.count = count};
    for (unsigned i = 0; i < count; i++) {
        uint64_t bits = 0;
        for (unsigned byte = 0; byte < 8; byte++)
            bits |= mask >> (8 * i + byte) & 1 ? UINT64_C(0xFF) << 8 * byte : 0;
        parts.part[i] = emit_constant(l->emitter, bits, 64);
    }
    return parts;
}

static Parts lift_constant(Lifting *l, const IRConst *value)
{
    if (value->tag == Ico_V128)
        return vector_constant(l, value->Ico.V128, 2);
    if (value->tag == Ico_V256)
        return vector_constant(l, value->Ico.V256, 4);
    unsigned width = type_width(typeOfIRConst(value));
    uint64_t bits = 0;
    if (width > 64)
        return unsupported(l);
    memcpy(&bits, &value->Ico, (width + 7) / 8);
    return one_part(emit_constant(l->emitter, bits, width));
}

static Parts lift_atom(Lifting *l, const IRExpr *atom)
{
    if (!atom)
        return (Parts){0};
    return atom->tag == Iex_Const ? lift_constant(l, atom->Iex.Const.con) : l->temporaries[atom->Iex.RdTmp.tmp];
}

static Slot lift_scalar(Lifting *l, const IRExpr *atom)
{
    return lift_atom(l, atom).part[0];
}

/* 32-bit x86 is lifted as x86-64, so its sums must be made to wrap. */
static Slot lift_address(Lifting *l, const IRExpr *atom)
{
    return emit_extract(l->emitter, lift_scalar(l, atom), 0, 8 * l->emitter->lifter->arch->architecture->word_bytes);
}

/* Reads a register or memory in parts. */
static Parts lift_read(Lifting *l, Micro read, unsigned width)
{
    Parts parts = {.count = (width + 63) / 64};
    read.width = (uint8_t)MIN(width, 64);
    for (unsigned i = 0; i < parts.count; i++, read.offset += 8)
        parts.part[i] = read.kind == MICRO_GET ? emit_get(l->emitter, read.offset, read.width) : emit(l->emitter, read);
    return parts;
}

static void lift_write(Lifting *l, Micro write, Parts data)
{
    for (unsigned i = 0; i < data.count; i++, write.offset += 8) {
        *(write.kind == MICRO_STORE ? &write.b : &write.a) = data.part[i];
        emit(l->emitter, write);
    }
    l->emitter->head->stores |= write.kind == MICRO_STORE;
}

static unsigned our_register(const Lifting *l, int offset, unsigned width)
{
    if (l->guest->our_register)
        return l->guest->our_register((unsigned)offset, width);
    return l->emitter->lifter->arch->role((unsigned)offset) <= REGISTER_MIRROR ? 0 : (unsigned)offset;
}

static Parts lift_get(Lifting *l, int offset, unsigned width)
{
    unsigned ours = our_register(l, offset, width);
    l->emitter->unsupported |= !ours || ours == VEX_IGNORED;
    return lift_read(l, (Micro){.kind = MICRO_GET, .offset = ours}, width);
}

static Parts lift_operation(Lifting *l, IROp op, unsigned width, const IRExpr *const atoms[4])
{
    Parts args[4], result;
    for (size_t i = 0; i < G_N_ELEMENTS(args); i++)
        args[i] = lift_atom(l, atoms[i]);
    l->fuses |= op == Iop_MAddF32 || op == Iop_MAddF64;
    if (lower_scalar(l->emitter, op, args, width, &result) || lower_vector(l->emitter, op, args, width, &result))
        return result;
    g_debug("no rule for libVEX operation %#x", op);
    return unsupported(l);
}

static Parts lift_helper(Lifting *l, const IRCallee *callee, IRExpr *const *atoms, unsigned width)
{
    Slot arguments[ARCH_MAX_ARGUMENTS];
    unsigned count = 0;
    for (; atoms[count]; count++) {
        if (count == ARCH_MAX_ARGUMENTS)
            return unsupported(l);
        arguments[count] = lift_scalar(l, atoms[count]);
    }
    unsigned number = l->guest->find_helper ? l->guest->find_helper(callee->name) : 0;
    Slot result = emit_helper(l->emitter, number, (uintptr_t)callee->addr, arguments, count, width);
    return one_part(l->selects ? emit_select(l->emitter, result) : result);
}

static Parts lift_choice(Lifting *l, const IRExpr *choice)
{
    Slot condition = lift_scalar(l, choice->Iex.ITE.cond);
    Parts then = lift_atom(l, choice->Iex.ITE.iftrue), otherwise = lift_atom(l, choice->Iex.ITE.iffalse);
    for (unsigned i = 0; i < then.count; i++)
        then.part[i] = emit_ite(l->emitter, condition, then.part[i], otherwise.part[i]);
    return then;
}

static Parts lift_expression(Lifting *l, const IRExpr *x)
{
    unsigned width = type_width(typeOfIRExpr(l->block->tyenv, x));
    switch (x->tag) {
    case Iex_Const:
    case Iex_RdTmp:
        return lift_atom(l, x);
    case Iex_Get:
        return lift_get(l, x->Iex.Get.offset, width);
    case Iex_Load:
        return lift_read(
            l, (Micro){.kind = width > 64 ? MICRO_LOAD_PART : MICRO_LOAD, .a = lift_address(l, x->Iex.Load.addr)},
            width);
    case Iex_Unop:
        return lift_operation(l, x->Iex.Unop.op, width, (const IRExpr *[4]){x->Iex.Unop.arg});
    case Iex_Binop:
        return lift_operation(l, x->Iex.Binop.op, width, (const IRExpr *[4]){x->Iex.Binop.arg1, x->Iex.Binop.arg2});
    case Iex_Triop: {
        const IRTriop *t = x->Iex.Triop.details;
        return lift_operation(l, t->op, width, (const IRExpr *[4]){t->arg1, t->arg2, t->arg3});
    }
    case Iex_Qop: {
        const IRQop *q = x->Iex.Qop.details;
        return lift_operation(l, q->op, width, (const IRExpr *[4]){q->arg1, q->arg2, q->arg3, q->arg4});
    }
    case Iex_ITE:
        return lift_choice(l, x);
    case Iex_CCall:
        return lift_helper(l, x->Iex.CCall.cee, x->Iex.CCall.args, width);
    default:
        return unsupported(l);
    }
}

static void lift_compare_and_swap(Lifting *l, const IRCAS *swap)
{
    if (swap->oldHi != IRTemp_INVALID) {
        unsupported(l);
        return;
    }
    Emitter *e = l->emitter;
    Slot address = lift_address(l, swap->addr), expected = lift_scalar(l, swap->expdLo);
    Parts old = lift_read(l, (Micro){.kind = MICRO_LOAD_PART, .a = address}, slot_width(e, expected));
    Slot stored = emit_ite(e, emit_binary(e, OP_EQ, old.part[0], expected), lift_scalar(l, swap->dataLo), old.part[0]);
    lift_write(l, (Micro){.kind = MICRO_STORE, .a = address}, one_part(stored));
    l->temporaries[swap->oldLo] = old;
    l->emitter->head->handling = HANDLING_ATOMIC;
}

/* An exclusive store always succeeds here. In the process it never would, since every stop makes it fail. */
static void lift_exclusive(Lifting *l, const IRStmt *s)
{
    Slot address = lift_address(l, s->Ist.LLSC.addr);
    Parts *result = &l->temporaries[s->Ist.LLSC.result];
    if (s->Ist.LLSC.storedata) {
        lift_write(l, (Micro){.kind = MICRO_STORE, .a = address}, lift_atom(l, s->Ist.LLSC.storedata));
        *result = one_part(emit_constant(l->emitter, true, 1));
        l->emitter->head->is_exclusive = true;
    } else {
        unsigned width = type_width(typeOfIRTemp(l->block->tyenv, s->Ist.LLSC.result));
        *result = lift_read(l, (Micro){.kind = MICRO_LOAD_PART, .a = address}, width);
    }
}

/* On x86-64, libVEX clears what the hardware keeps: the other lanes of a scalar FMA, and the older flags in a shift by
 * zero. */
static bool clears_wrongly(const Lifting *l, unsigned offset, const IRExpr *data)
{
    if (data->tag != Iex_Const || l->guest->arch != VexArchAMD64)
        return false;
    return (l->fuses && data->Iex.Const.con->tag != Ico_V128) ||
           (l->may_keep_flags && l->emitter->lifter->arch->role(offset) == REGISTER_FLAGS);
}

static void lift_put(Lifting *l, int offset, const IRExpr *data)
{
    l->may_keep_flags |= (unsigned)offset == l->emitter->lifter->arch->flags_operation && data->tag != Iex_Const;
    unsigned ours = our_register(l, offset, type_width(typeOfIRExpr(l->block->tyenv, data)));
    if (offset == l->block->offsIP || ours == VEX_IGNORED || clears_wrongly(l, (unsigned)offset, data))
        return;
    l->emitter->unsupported |= !ours;
    lift_write(l, (Micro){.kind = MICRO_PUT, .offset = ours}, lift_atom(l, data));
}

static void lift_statement(Lifting *l, const IRStmt *s)
{
    switch (s->tag) {
    case Ist_IMark:
    case Ist_NoOp:
    case Ist_AbiHint:
    case Ist_MBE:
        break;
    case Ist_WrTmp:
        l->temporaries[s->Ist.WrTmp.tmp] = lift_expression(l, s->Ist.WrTmp.data);
        break;
    case Ist_Put:
        lift_put(l, s->Ist.Put.offset, s->Ist.Put.data);
        break;
    case Ist_Store:
        lift_write(l, (Micro){.kind = MICRO_STORE, .a = lift_address(l, s->Ist.Store.addr)},
                   lift_atom(l, s->Ist.Store.data));
        break;
    case Ist_CAS:
        lift_compare_and_swap(l, s->Ist.CAS.details);
        break;
    case Ist_LLSC:
        lift_exclusive(l, s);
        break;
    case Ist_Exit:
        emit(l->emitter, (Micro){.kind = s->Ist.Exit.jk == Ijk_Boring ? MICRO_LEAVE : MICRO_GIVE_UP,
                                 .a = lift_scalar(l, s->Ist.Exit.guard),
                                 .b = lift_constant(l, s->Ist.Exit.dst).part[0]});
        break;
    default:
        unsupported(l);
    }
}

static void lift_block(Lifting *l)
{
    Emitter *e = l->emitter;
    IRJumpKind kind = l->block->jumpkind;
    for (int i = 0; i < l->block->stmts_used; i++) {
        const IRStmt *statement = l->block->stmts[i];
        if (statement->tag == Ist_IMark)
            e->head->length = (uint8_t)MIN(statement->Ist.IMark.len, ARCH_MAX_INSTRUCTION_BYTES);
        if (!e->unsupported)
            lift_statement(l, statement);
    }
    if (kind == Ijk_Sys_syscall)
        e->head->handling = HANDLING_SYSCALL;
    else if (kind == Ijk_SigTRAP || kind == Ijk_SigILL)
        e->head->flow = FLOW_STOP;
    else
        e->head->flow = kind == Ijk_Call ? FLOW_CALL : kind == Ijk_Ret ? FLOW_RETURN : FLOW_NEXT;
    e->unsupported |= kind != Ijk_Boring && kind != Ijk_Call && kind != Ijk_Ret && kind != Ijk_Yield;
    if (!e->unsupported)
        e->next = lift_scalar(l, l->block->next);
}

void vex_lift(Emitter *emitter, const VexGuest *guest, const uint8_t *bytes, uint64_t address)
{
    const IRSB *block = run_vex(guest, emitter->lifter->arch->architecture->big_endian, bytes, address);
    if (!block) {
        emitter->unsupported = true;
        return;
    }
    g_autofree Parts *temporaries = g_new0(Parts, (size_t)block->tyenv->types_used + 1);
    lift_block(&(Lifting){emitter, guest, block, temporaries, .selects = guest->selects && guest->selects(bytes)});
}
