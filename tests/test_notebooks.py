from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = Path(__file__).parent.parent / "notebooks"
EXPECTED = {
    "restore_a_transcript": "Anna van der Zwaan",
    "adapt_to_your_recogniser": "'label': 'weather'",
    "train_export_and_call": "leads -> Leeds",
}


@pytest.mark.parametrize("path", sorted(NOTEBOOKS.glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs_and_plots(path, tmp_path):
    notebook = NotebookClient(nbformat.read(path, 4), timeout=300).execute(cwd=tmp_path)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert any("image/png" in output.get("data", ()) for output in outputs)
    assert EXPECTED[path.stem] in "".join(output.get("text", "") for output in outputs)
