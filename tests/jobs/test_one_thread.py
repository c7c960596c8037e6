from concurrent.futures import ThreadPoolExecutor

from threadpoolctl import threadpool_info

from core.jobs.one_thread import one_thread


def blas_threads():
    return [each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"]


@one_thread()
def blas_threads_inside():
    return blas_threads()


def test_the_limit_holds_in_a_job_that_follows_a_run_in_the_main_thread():
    before, in_main = blas_threads(), blas_threads_inside()
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(blas_threads_inside).result() == in_main
    assert in_main[0] == 1
    assert blas_threads() == before
