// Writes the decompiled function around a branch, and the P-Code that computes its condition.
// Arguments: the address in hex as objdump shows it, the most operations to list, and the stem of the two files.
// @category aafl

import ghidra.app.decompiler.DecompInterface;
import ghidra.app.decompiler.DecompileResults;
import ghidra.app.script.GhidraScript;
import ghidra.app.util.opinion.ElfLoader;
import ghidra.program.model.address.Address;
import ghidra.program.model.listing.Function;
import ghidra.program.model.pcode.HighFunction;
import ghidra.program.model.pcode.PcodeOp;
import ghidra.program.model.pcode.Varnode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

public class DescribeBlocker extends GhidraScript {
    private static final int DECOMPILER_SECONDS = 60;

    // Ghidra loads position-independent code at an address of its own.
    private long bias() {
        Long original = ElfLoader.getElfOriginalImageBase(currentProgram);
        return original == null ? 0 : currentProgram.getImageBase().getOffset() - original;
    }

    private String backwardSlice(HighFunction function, Address branch, int most) {
        List<PcodeOp> slice = new ArrayList<>();
        function.getPcodeOps(branch).forEachRemaining(slice::add);
        Set<PcodeOp> seen = new HashSet<>(slice);
        for (int i = 0; i < slice.size(); i++) {
            for (Varnode input : slice.get(i).getInputs()) {
                PcodeOp maker = input == null ? null : input.getDef();
                if (maker != null && slice.size() < most && seen.add(maker)) {
                    slice.add(maker);
                }
            }
        }
        slice.sort(Comparator.comparing(PcodeOp::getSeqnum));
        StringBuilder text = new StringBuilder();
        for (PcodeOp operation : slice) {
            text.append(String.format("%x: %s%n", operation.getSeqnum().getTarget().getOffset() - bias(), operation));
        }
        return text.toString();
    }

    @Override
    protected void run() throws Exception {
        String[] arguments = getScriptArgs();
        Address branch = toAddr(Long.parseUnsignedLong(arguments[0], 16) + bias());
        Function function = getFunctionContaining(branch);
        String c = "";
        String pcode = "";
        DecompInterface decompiler = new DecompInterface();
        try {
            if (function != null && decompiler.openProgram(currentProgram)) {
                DecompileResults results = decompiler.decompileFunction(function, DECOMPILER_SECONDS, monitor);
                if (results.decompileCompleted()) {
                    c = results.getDecompiledFunction().getC();
                    pcode = backwardSlice(results.getHighFunction(), branch, Integer.parseInt(arguments[1]));
                }
            }
        } finally {
            decompiler.dispose();
        }
        Files.writeString(Path.of(arguments[2] + ".c"), c);
        Files.writeString(Path.of(arguments[2] + ".pcode"), pcode);
    }
}
