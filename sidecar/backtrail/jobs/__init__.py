"""Private. Long work in units, which run in worker processes and are never repeated once finished.

    def work(job: Job, request: ScanRequest) -> ScanResult:
        margins = job.map("rolling", roll_one, cases)

`driving` holds a job's row and `job` is what its work sees. `pools` deals out units, on Dask or without it, and
`workers` runs each in a process that it can kill. `journal` keeps the results.
"""
