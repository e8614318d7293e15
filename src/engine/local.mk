# The daemons need these few to describe a target. All else is for aafl-worker alone.
libaafl_a_SOURCES += \
	src/engine/process/qemu_choice.c src/engine/process/qemu_choice.h \
	src/engine/process/routes/command_routes.c \
	src/engine/process/routes/descriptor_routes.c \
	src/engine/process/routes/driver_routes.c \
	src/engine/process/routes/route_table.c src/engine/process/routes/route_table.h \
	src/engine/process/routes/routes.h \
	src/engine/process/target.c src/engine/process/target.h \
	src/engine/process/target_manifest.c src/engine/process/target_manifest.h

libengine_a_SOURCES += \
	src/engine/arch/amd64.c src/engine/arch/amd64.h \
	src/engine/arch/amd64_helpers.c \
	src/engine/arch/amd64_patch.c \
	src/engine/arch/amd64_registers.c \
	src/engine/arch/amd64_state.h \
	src/engine/arch/arch.c src/engine/arch/arch.h \
	src/engine/arch/arm.c src/engine/arch/arm.h \
	src/engine/arch/arm64.c \
	src/engine/arch/arm_flags.c src/engine/arch/arm_flags.h \
	src/engine/arch/arm_lift.c \
	src/engine/arch/arm_patch.c \
	src/engine/arch/byte_order.h \
	src/engine/arch/decode.c src/engine/arch/decode.h \
	src/engine/arch/emit_ops.c src/engine/arch/emit_ops.h \
	src/engine/arch/lift.c \
	src/engine/arch/lower_scalar.c \
	src/engine/arch/lower_vector.c \
	src/engine/arch/micro_ops.h \
	src/engine/arch/mips.c src/engine/arch/mips.h \
	src/engine/arch/mips_fields.h \
	src/engine/arch/mips_float.c \
	src/engine/arch/mips_lift.c \
	src/engine/arch/ppc.c \
	src/engine/arch/vex.c src/engine/arch/vex.h \
	src/engine/arch/x86.c \
	src/engine/arch/x87.c src/engine/arch/x87.h

libengine_a_SOURCES += \
	src/engine/aim/aim.c src/engine/aim/aim.h \
	src/engine/aim/aim_goals.c src/engine/aim/aim_goals.h \
	src/engine/aim/code_pointers.c src/engine/aim/code_pointers.h \
	src/engine/aim/code_scan.c src/engine/aim/code_scan.h \
	src/engine/aim/flow_graph.c src/engine/aim/flow_graph.h

libengine_a_SOURCES += \
	src/engine/blockers/blocker_rank.c src/engine/blockers/blocker_rank.h \
	src/engine/blockers/branch_side.c src/engine/blockers/branch_side.h \
	src/engine/blockers/code_reach.c src/engine/blockers/code_reach.h \
	src/engine/blockers/code_visits.c src/engine/blockers/code_visits.h \
	src/engine/blockers/condition_tags.c src/engine/blockers/condition_tags.h \
	src/engine/blockers/hidden_code.c src/engine/blockers/hidden_code.h \
	src/engine/blockers/operand_shape.c src/engine/blockers/operand_shape.h \
	src/engine/blockers/survey.c src/engine/blockers/survey.h \
	src/engine/blockers/survey_cache.c src/engine/blockers/survey_cache.h \
	src/engine/blockers/user_address.c src/engine/blockers/user_address.h

libengine_a_SOURCES += \
	src/engine/checksum/checksum.c src/engine/checksum/checksum.h \
	src/engine/checksum/checksum_repair.c src/engine/checksum/checksum_repair.h \
	src/engine/checksum/guard_counterpart.c src/engine/checksum/guard_counterpart.h \
	src/engine/checksum/guard_detection.c src/engine/checksum/guard_detection.h \
	src/engine/checksum/operand_uses.c src/engine/checksum/operand_uses.h

libengine_a_SOURCES += \
	src/engine/describe/backward_slice.c src/engine/describe/backward_slice.h \
	src/engine/describe/blind_spots.c src/engine/describe/blind_spots.h \
	src/engine/describe/event_text.c src/engine/describe/event_text.h \
	src/engine/describe/recorded_trace.c src/engine/describe/recorded_trace.h \
	src/engine/describe/source_listing.c src/engine/describe/source_listing.h \
	src/engine/describe/worked_example.c src/engine/describe/worked_example.h

libengine_a_SOURCES += \
	src/engine/elf/basic_blocks.c src/engine/elf/basic_blocks.h \
	src/engine/elf/binary_patch.c src/engine/elf/binary_patch.h \
	src/engine/elf/elf_module.c src/engine/elf/elf_module.h \
	src/engine/elf/function_names.c src/engine/elf/function_names.h \
	src/engine/elf/imports.c src/engine/elf/imports.h \
	src/engine/elf/line_table.c src/engine/elf/line_table.h \
	src/engine/elf/noreturn_calls.c src/engine/elf/noreturn_calls.h \
	src/engine/elf/runtime_names.c src/engine/elf/runtime_names.h \
	src/engine/elf/source_functions.c src/engine/elf/source_functions.h \
	src/engine/elf/source_lines.c src/engine/elf/source_lines.h

libengine_a_SOURCES += \
	src/engine/expr/checksum_shape.c src/engine/expr/checksum_shape.h \
	src/engine/expr/expr_build.h \
	src/engine/expr/expr_graph.c src/engine/expr/expr_graph.h \
	src/engine/expr/expr_op.c src/engine/expr/expr_op.h \
	src/engine/expr/expr_print.c src/engine/expr/expr_print.h \
	src/engine/expr/expr_slice.c src/engine/expr/expr_slice.h \
	src/engine/expr/literal.c src/engine/expr/literal.h \
	src/engine/expr/node_table.c src/engine/expr/node_table.h \
	src/engine/expr/offsets.c src/engine/expr/offsets.h \
	src/engine/expr/simplify.c \
	src/engine/expr/smtlib.c src/engine/expr/smtlib.h \
	src/engine/expr/table_inverse.c src/engine/expr/table_inverse.h \
	src/engine/expr/value_range.c src/engine/expr/value_range.h

libengine_a_SOURCES += \
	src/engine/process/fault_capture.c src/engine/process/fault_capture.h \
	src/engine/process/gdb_stub.c src/engine/process/gdb_stub.h \
	src/engine/process/guest_syscall.c src/engine/process/guest_syscall.h \
	src/engine/process/host_syscall.c src/engine/process/host_syscall.h \
	src/engine/process/input_detection.c src/engine/process/input_detection.h \
	src/engine/process/input_redirect.c src/engine/process/input_redirect.h \
	src/engine/process/launch.c src/engine/process/launch.h \
	src/engine/process/launcher.h \
	src/engine/process/memory_maps.c src/engine/process/memory_maps.h \
	src/engine/process/native_process.c \
	src/engine/process/native_unwind.c src/engine/process/native_unwind.h \
	src/engine/process/process.c src/engine/process/process.h \
	src/engine/process/process_operations.h \
	src/engine/process/process_start.c src/engine/process/process_start.h \
	src/engine/process/qemu_command.c src/engine/process/qemu_command.h \
	src/engine/process/qemu_process.c \
	src/engine/process/replay.c src/engine/process/replay.h \
	src/engine/process/task_turns.c src/engine/process/task_turns.h \
	src/engine/process/traced_tasks.c src/engine/process/traced_tasks.h

libengine_a_SOURCES += \
	src/engine/process/routes/syscall_table.c src/engine/process/routes/syscall_table.h

libengine_a_SOURCES += \
	src/engine/search/agenda.c src/engine/search/agenda.h \
	src/engine/search/approach.c src/engine/search/approach.h \
	src/engine/search/blocker_attempt.c src/engine/search/blocker_attempt.h \
	src/engine/search/blocker_work.c src/engine/search/blocker_work.h \
	src/engine/search/exploration.c src/engine/search/exploration.h src/engine/search/exploration_listener.h \
	src/engine/search/exploration_state.c src/engine/search/exploration_state.h \
	src/engine/search/solution_reuse.c src/engine/search/solution_reuse.h \
	src/engine/search/word_agenda.c src/engine/search/word_agenda.h

libengine_a_SOURCES += \
	src/engine/search/loop/branch_negation.c src/engine/search/loop/branch_negation.h \
	src/engine/search/loop/candidate_loop.c src/engine/search/loop/candidate_loop.h \
	src/engine/search/loop/concolic_engine.c src/engine/search/loop/concolic_engine.h \
	src/engine/search/loop/input_layout.c src/engine/search/loop/input_layout.h \
	src/engine/search/loop/input_resizing.c src/engine/search/loop/input_resizing.h \
	src/engine/search/loop/length_fields.c src/engine/search/loop/length_fields.h

libengine_a_SOURCES += \
	src/engine/search/quick/branch_sweep.c src/engine/search/quick/branch_sweep.h \
	src/engine/search/quick/checksum_upkeep.c src/engine/search/quick/checksum_upkeep.h \
	src/engine/search/quick/edge_coverage.c src/engine/search/quick/edge_coverage.h \
	src/engine/search/quick/fork_server.c src/engine/search/quick/fork_server.h \
	src/engine/search/quick/input_queue.c src/engine/search/quick/input_queue.h \
	src/engine/search/quick/keyword_search.c src/engine/search/quick/keyword_search.h \
	src/engine/search/quick/quick_pass.c src/engine/search/quick/quick_pass.h

libengine_a_SOURCES += \
	src/engine/search/tactics/detour.c \
	src/engine/search/tactics/field_growth.c \
	src/engine/search/tactics/focused_mutation.c \
	src/engine/search/tactics/frame_resizing.c \
	src/engine/search/tactics/loop_matches.c \
	src/engine/search/tactics/splice.c \
	src/engine/search/tactics/tactic_table.c src/engine/search/tactics/tactic_table.h \
	src/engine/search/tactics/tactics.h \
	src/engine/search/tactics/variants.c \
	src/engine/search/tactics/wanted_words.c src/engine/search/tactics/wanted_words.h \
	src/engine/search/tactics/whole_word.c \
	src/engine/search/tactics/word_trials.c src/engine/search/tactics/word_trials.h

libengine_a_SOURCES += \
	src/engine/solver/budget.c src/engine/solver/budget.h \
	src/engine/solver/byte_windows.c src/engine/solver/byte_windows.h \
	src/engine/solver/counters.c src/engine/solver/counters.h \
	src/engine/solver/packed_formula.c src/engine/solver/packed_formula.h \
	src/engine/solver/path_index.c src/engine/solver/path_index.h \
	src/engine/solver/problem.c src/engine/solver/problem.h \
	src/engine/solver/query.c src/engine/solver/query.h \
	src/engine/solver/query_history.c src/engine/solver/query_history.h \
	src/engine/solver/verdict_cache.c src/engine/solver/verdict_cache.h

libengine_a_SOURCES += \
	src/engine/solver/methods/byte_odometer.c src/engine/solver/methods/byte_odometer.h \
	src/engine/solver/methods/congruence.c \
	src/engine/solver/methods/decimal_digits.c \
	src/engine/solver/methods/enumeration.c \
	src/engine/solver/methods/gf2_basis.c src/engine/solver/methods/gf2_basis.h \
	src/engine/solver/methods/gf2_elimination.c \
	src/engine/solver/methods/hensel_lifting.c \
	src/engine/solver/methods/input_fields.c src/engine/solver/methods/input_fields.h \
	src/engine/solver/methods/integer_lattice.c src/engine/solver/methods/integer_lattice.h \
	src/engine/solver/methods/interval_bounds.c \
	src/engine/solver/methods/linear_congruences.c \
	src/engine/solver/methods/local_search.c \
	src/engine/solver/methods/meet_in_the_middle.c \
	src/engine/solver/methods/method_table.c src/engine/solver/methods/method_table.h \
	src/engine/solver/methods/methods.h \
	src/engine/solver/methods/newton_system.c \
	src/engine/solver/methods/z3_encoding.c src/engine/solver/methods/z3_encoding.h \
	src/engine/solver/methods/z3_helper.c src/engine/solver/methods/z3_helper.h \
	src/engine/solver/methods/z3_solver.c src/engine/solver/methods/z3_solver.h

libengine_a_SOURCES += \
	src/engine/trace/call_convention.c src/engine/trace/call_convention.h \
	src/engine/trace/code_cache.c src/engine/trace/code_cache.h \
	src/engine/trace/compared_words.c src/engine/trace/compared_words.h \
	src/engine/trace/comparison_recognition.c src/engine/trace/comparison_recognition.h \
	src/engine/trace/control_flow.c src/engine/trace/control_flow.h \
	src/engine/trace/divergence.c src/engine/trace/divergence.h \
	src/engine/trace/division_summaries.c \
	src/engine/trace/event_recording.c src/engine/trace/event_recording.h \
	src/engine/trace/execute.c src/engine/trace/execute.h \
	src/engine/trace/function_hooks.c src/engine/trace/function_hooks.h \
	src/engine/trace/function_summaries.h \
	src/engine/trace/hook_placement.c src/engine/trace/hook_placement.h \
	src/engine/trace/libc_recognition.c src/engine/trace/libc_recognition.h \
	src/engine/trace/liveness.c src/engine/trace/liveness.h \
	src/engine/trace/machine.h \
	src/engine/trace/math_summaries.c \
	src/engine/trace/number_summaries.c \
	src/engine/trace/path_merging.c src/engine/trace/path_merging.h \
	src/engine/trace/pattern_summaries.c \
	src/engine/trace/string_summaries.c \
	src/engine/trace/vector_words.c src/engine/trace/vector_words.h \
	src/engine/trace/symbolic_loads.c src/engine/trace/symbolic_loads.h \
	src/engine/trace/trace.c src/engine/trace/trace.h

libengine_a_SOURCES += \
	src/engine/trace/memory/channels.c src/engine/trace/memory/channels.h \
	src/engine/trace/words/keyword_tables.c src/engine/trace/words/keyword_tables.h \
	src/engine/trace/words/pattern_samples.c src/engine/trace/words/pattern_samples.h

libengine_a_SOURCES += \
	src/engine/trace/memory/shadow.c src/engine/trace/memory/shadow.h \
	src/engine/trace/memory/table_indexing.c src/engine/trace/memory/table_indexing.h \
	src/engine/trace/memory/traced_memory.c src/engine/trace/memory/traced_memory.h

libengine_a_SOURCES += \
	src/engine/trace/run/float_mirror.c src/engine/trace/run/float_mirror.h \
	src/engine/trace/run/handovers.c src/engine/trace/run/handovers.h \
	src/engine/trace/run/hot_loops.c src/engine/trace/run/hot_loops.h \
	src/engine/trace/run/native_operands.c src/engine/trace/run/native_operands.h \
	src/engine/trace/run/native_step.c src/engine/trace/run/native_step.h \
	src/engine/trace/run/opaque_calls.c src/engine/trace/run/opaque_calls.h \
	src/engine/trace/run/symbolic_input.c src/engine/trace/run/symbolic_input.h \
	src/engine/trace/run/threads.c src/engine/trace/run/threads.h \
	src/engine/trace/run/tracer.c \
	src/engine/trace/run/transfers.c src/engine/trace/run/transfers.h

libengine_a_SOURCES += \
	src/engine/trace/tentative/indexed_stores.c src/engine/trace/tentative/indexed_stores.h \
	src/engine/trace/tentative/loop_counters.c src/engine/trace/tentative/loop_counters.h

libengine_a_SOURCES += \
	src/engine/triage/crash_minimising.c src/engine/triage/crash_minimising.h \
	src/engine/triage/crash_replay.c src/engine/triage/crash_replay.h \
	src/engine/triage/crash_triage.c src/engine/triage/crash_triage.h \
	src/engine/triage/symboliser.c src/engine/triage/symboliser.h
