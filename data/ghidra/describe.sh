#!/bin/bash
# describe.sh GHIDRA BINARY ADDRESS OPERATIONS NAME
# Runs in the sandbox, in the binary's own directory of GHIDRA_PROJECT_DIR, and leaves NAME.c and NAME.pcode there.
set -euo pipefail
ghidra=$1 binary=$2 address=$3 operations=$4 name=$5

# Ghidra refuses a path with a hidden directory in it, and an interrupted run would leave its project locked. So it
# works on copies.
mkdir /tmp/ghidra-work /tmp/ghidra-work/scripts
work=/tmp/ghidra-work
cp "$(dirname "$0")"/*.java $work/scripts
if [[ -d project ]]; then
    cp -r project $work/project
    how=(-process program -noanalysis -readOnly)
else
    mkdir $work/project
    cp "$binary" $work/program
    how=(-import "$work/program" -analysisTimeoutPerFile 300)
fi

# The sandbox has no user database, and a project belongs to the user name that made it.
export JAVA_TOOL_OPTIONS='-Duser.home=/tmp -Duser.name=aafl'
[[ -z ${JAVA_HOME-} ]] || PATH=$JAVA_HOME/bin:$PATH
"$ghidra/support/analyzeHeadless" $work/project aafl "${how[@]}" -scriptPath $work/scripts \
    -postScript DescribeBlocker.java "$address" "$operations" $work/result

mv $work/result.c "$name.c"
mv $work/result.pcode "$name.pcode"
if [[ ! -d project ]]; then
    rm -rf project.new
    cp -r $work/project project.new
    mv project.new project
fi
