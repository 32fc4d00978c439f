use std::sync::{Barrier, Mutex};

use jobserver::Client;

use super::*;

fn seconds(times: &[u64]) -> Vec<Duration> {
    times.iter().copied().map(Duration::from_secs).collect()
}

#[test]
fn a_job_that_panics_is_an_error_and_gives_its_slots_back() {
    let schedule = Arc::new(Schedule::new(2, None));
    let error = Runner::new(Arc::clone(&schedule), None)
        .run_all(&seconds(&[1]), &|_, job| panic!("with {}", job.claim(2)))
        .unwrap_err();
    assert!(error.summary().ends_with("panicked: with 2"), "{error}");
    assert_eq!(schedule.update(|state| state.queue.slots_in_use()), 0);
}

#[test]
fn calls_from_two_threads_run_as_one_list() {
    let schedule = Arc::new(Schedule::new(1, None));
    let order = Mutex::new(Vec::new());
    let run = |mut runner: Runner, times: &[u64]| {
        runner.run_all(&seconds(times), &|index, _| {
            order.lock().unwrap().push(times[index]);
            Ok(())
        })
    };
    let first = Runner::new(Arc::clone(&schedule), None);
    let second = Runner::new(schedule, None);
    join(|| run(first, &[1, 4]), || run(second, &[3, 2, 5])).unwrap();
    assert_eq!(order.into_inner().unwrap(), [5, 4, 3, 2, 1]);
}

#[test]
fn a_slot_is_lent_only_when_no_job_waits_for_it() {
    let schedule = Arc::new(Schedule::new(2, None));
    let claimed = Mutex::new(Vec::new());
    let two_at_once = Barrier::new(2);
    let work = |_, job: &Job| {
        two_at_once.wait();
        claimed.lock().unwrap().push(job.claim(9));
        two_at_once.wait();
        Ok(())
    };
    let mut runner = Runner::new(schedule, None);
    runner.run_all(&seconds(&[1; 4]), &work).unwrap();
    assert_eq!(claimed.into_inner().unwrap(), [1; 4]);
}

#[test]
fn tokens_are_taken_for_jobs_and_all_go_back() {
    let jobserver = Client::new(2).unwrap();
    let schedule = Arc::new(Schedule::new(9, Some(jobserver.clone())));
    let three_at_once = Barrier::new(3);
    let work = |_, _: &Job| {
        three_at_once.wait();
        assert_eq!(schedule.update(|state| state.queue.slots_in_use()), 3);
        three_at_once.wait();
        Ok(())
    };
    let mut runner = Runner::new(Arc::clone(&schedule), None);
    runner.run_all(&seconds(&[1; 6]), &work).unwrap();

    // The schedule lives on, as in a script that has other work to do.
    let tokens = [jobserver.acquire().unwrap(), jobserver.acquire().unwrap()];
    assert_eq!(jobserver.available().unwrap(), 0);
    drop(tokens);
}

#[test]
fn a_failure_stops_the_joined_call_and_is_the_one_reported() {
    let schedule = Arc::new(Schedule::new(2, None));
    let is_running = Barrier::new(2);
    let endless = |_, job: &Job| {
        is_running.wait();
        while !job.stop.load(Ordering::Relaxed) {
            thread::sleep(Duration::from_millis(5));
        }
        Ok(())
    };
    let outcome: Result<((), ())> = join(
        || Runner::new(schedule, None).run_all(&seconds(&[1]), &endless),
        || {
            is_running.wait();
            Err(Error::new(ErrorKind::NotFound, "the cause"))
        },
    );
    assert_eq!(outcome.unwrap_err().summary(), "the cause");
}
