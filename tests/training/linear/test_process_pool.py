import time

from threadpoolctl import threadpool_info

from transparse.training.linear.process_pool import ProcessPool


def test_workers_are_single_threaded_and_large_jobs_run_serially():
    def run_job(seconds):
        import numpy  # noqa: F401

        start_time = time.time()
        time.sleep(seconds)
        return start_time, time.time(), {library["num_threads"] for library in threadpool_info()}

    with ProcessPool(2) as pool:
        results = pool.run(run_job, [0.3] * 2, [1] * 2, lambda cost: None, [0.6] * 2)
        first, second = sorted(result for _, result in results)
    assert first[1] <= second[0]
    assert first[2] == second[2] == {1}
