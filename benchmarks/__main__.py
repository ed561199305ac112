"""Run the benchmarks, all of them or those named, and write benchmarks/results/NAME.csv."""

import inspect
from importlib import import_module
from pathlib import Path

import click

FOLDER = Path(__file__).parent
NAMES = sorted(
    path.stem for path in FOLDER.glob("*.py") if "\ndef run(" in path.read_text(encoding="utf-8")
)


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(NAMES))
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder of outside tables, which the kit may not ship. Without it, they are left out.",
)
def main(names: tuple[str, ...], data: Path | None) -> None:
    for name in names or NAMES:
        module = import_module(f"benchmarks.{name}")
        takes_data = "data" in inspect.signature(module.run).parameters
        results = module.run(data=data) if takes_data else module.run()
        results.to_csv(FOLDER / "results" / f"{name}.csv", index=False, float_format="%.4g")
        click.echo(f"\n{name}\n{results.to_string(index=False, float_format='{:.3g}'.format)}")
        if hasattr(module, "plot"):
            module.plot(results, FOLDER.parent / "docs" / "images" / f"{name}.png")


if __name__ == "__main__":
    main()
