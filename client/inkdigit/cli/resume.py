"""Decides which rows of an interrupted run stand."""

from collections.abc import Callable, Sequence

from inkdigit.cli.exits import CommandError
from inkdigit.cli.rows import Row, status_of
from inkdigit.cli.worklist import Worklist
from inkdigit_engine.result import ModelInfo, Status


class Sieve:
    """Refuses an output that this run would mix with results of another kind."""

    def __init__(
        self,
        output: str,
        model: ModelInfo,
        settings: str | None,
        work: Worklist,
        may_exist: Callable[[str], bool],
    ) -> None:
        self._output, self._model, self._settings = output, model, settings
        self._work, self._may_exist = work, may_exist
        self._any_rows = self._any_of_ours = False

    def keeps(self, rows: Sequence[Row]) -> bool:
        """Take the rows of one image. If they stand, it is ticked off."""
        for row in rows:
            if row.status != Status.ERROR:
                self._check(row)
        name, work = rows[0].path, self._work
        self._any_rows = True
        self._any_of_ours = self._any_of_ours or name in work
        # An error stays only for a file that is still there and that this run will not retry.
        stands = status_of(rows) != Status.ERROR or (name not in work and self._may_exist(name))
        return stands and work.tick_off(name)

    def finish(self) -> None:
        if self._any_rows and not self._any_of_ours:
            raise CommandError(
                f"{self._output} is about other files. Resume with the same paths, "
                "from the same folder, or choose another output file."
            )

    def _check(self, row: Row) -> None:
        model = self._model
        if row.model_version != model.version:
            raise CommandError(
                f"{self._output} was written by {row.model} version {row.model_version}, and this "
                f"run uses {model.name} version {model.version}. "
                "Give that --model, or use --overwrite."
            )
        if row.settings != self._settings:
            raise CommandError(
                f"{self._output} was written with other settings ({row.settings or 'none'}) than "
                f"this run's ({self._settings or 'none'}). "
                "Give the same --digits, --rotate, --region and --table, or use --overwrite."
            )
