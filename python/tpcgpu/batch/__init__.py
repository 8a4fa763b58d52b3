"""Many time frames at once, on Dask distributed. It needs the extra `batch`.

for outcome in tpcgpu.batch.reconstruct(Path("run").iterdir(), "archives"):
    print(outcome.archive, outcome.status, outcome.error)
"""

try:
    from ._driver import reconstruct
except ModuleNotFoundError as error:
    error.add_note("tpcgpu.batch needs its extra: pip install 'tpcgpu[batch]'")
    raise
from ._worker import Outcome

__all__ = ["Outcome", "reconstruct"]
