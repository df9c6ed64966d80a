"""Tells BenchExec how to call hornpipe and how to read its answers."""

from collections.abc import Sequence
from pathlib import Path

from benchexec import result
from benchexec.tools.template import BaseTool2, UnsupportedFeatureException

COMMANDS = {
    "solve": (".smt2",),
    "verify": (".ml", ".wl", ".wl2"),
    "prove": (".hochc", ".inp", ".tst", ".ee"),
}
EXIT_STATUSES = {
    0: result.RESULT_TRUE_PROP,
    1: result.RESULT_FALSE_PROP,
    3: result.RESULT_UNKNOWN,
}
# As in CHC-COMP's task definitions, `true` means that the clauses have a model.
VERDICTS = {
    "sat": result.RESULT_TRUE_PROP,
    "unsat": result.RESULT_FALSE_PROP,
    "unknown": result.RESULT_UNKNOWN,
}
# Without `--timeout`, hornpipe would stop after a minute.
NO_LIMIT_SECONDS = 365 * 24 * 3600


class Tool(BaseTool2):
    """hornpipe, an automatic verifier for OCaml and a solver for constrained Horn clauses.

    The last input file that is not a `.defs` file is the problem, and its extension chooses the
    command. Earlier files are its modules. A property file with `termination` in its name asks
    for `--termination`.
    """

    def name(self) -> str:
        return "hornpipe"

    def executable(self, tool_locator: BaseTool2.ToolLocator) -> str:
        return str(tool_locator.find_executable("hornpipe"))

    def version(self, executable: str) -> str:
        return str(self._version_from_tool(executable, line_prefix="hornpipe"))

    def cmdline(
        self,
        executable: str,
        options: Sequence[str],
        task: BaseTool2.Task,
        rlimits: BaseTool2.ResourceLimits,
    ) -> list[str]:
        definitions = [file for file in task.input_files if file.endswith(".defs")]
        sources = [file for file in task.input_files if file not in definitions]
        if not sources:
            raise UnsupportedFeatureException("hornpipe needs an input file")
        *modules, problem = sources
        command = next((c for c, ends in COMMANDS.items() if problem.endswith(ends)), "verify")

        wanted: dict[str, int | None] = {
            "--timeout": rlimits.walltime or rlimits.cputime or NO_LIMIT_SECONDS,
            "--memory": rlimits.memory and max(rlimits.memory >> 20, 1),
            "--jobs": rlimits.cpu_cores,
        }
        given = {
            "--jobs" if option.startswith("-j") else option.split("=")[0] for option in options
        }
        added = [f"{flag}={value}" for flag, value in wanted.items() if value and flag not in given]
        added += [f"--defs={file}" for file in definitions]
        added += [f"--with={file}" for file in modules]
        if "termination" in Path(task.property_file or "").stem and "--termination" not in given:
            added.append("--termination")
        return [executable, command, *options, *added, problem]

    def determine_result(self, run: BaseTool2.Run) -> str:
        status = run.exit_code.value
        if status not in EXIT_STATUSES:
            return str(result.RESULT_ERROR)
        if run.cmdline[1] != "solve":
            return str(EXIT_STATUSES[status])
        verdicts = [VERDICTS[line] for line in run.output if line in VERDICTS]
        return str(verdicts[-1] if verdicts else result.RESULT_ERROR)
