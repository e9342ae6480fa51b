//! Finding the fastest tiling by timing a run's own steps. Every tiling gives the same bits, so none of them is wasted.
//!
//! The best so far meets one challenger after another. In a duel the two take turns at short legs of the run, so that a
//! machine whose speed drifts treats both alike. First come the cost model's candidates, and then the backend's other
//! guesses at the winner's sizes. Each result goes to the cache, and the next run carries on from there.

use rollwave_ranks::Ranks;
use rollwave_stencil::Tiling;
use rollwave_stencil::cache::Cache;

/// The share of its time that a run may spend on challengers, and the seconds before it meets the first.
const SHARE: f64 = 0.1;
const PATIENCE: f64 = 1.0;
/// The seconds of a leg, and the fewest that are worth timing where the run has to stop sooner.
const LEG: f64 = 0.015;
const SHORTEST_LEG: f64 = 0.001;
/// The legs of a duel, and of one that is plainly lost. The first of each side warm up.
const LEGS: usize = 12;
const LEGS_TO_LOSE: usize = 6;
/// A challenger's time over the best one's.
const WINS_BELOW: f64 = 0.98;
const LOSES_ABOVE: f64 = 1.2;
/// The backend's guesses that are tried after its first.
const GUESSES: usize = 3;

/// A way to take steps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Candidate {
    pub tiling: Tiling,
    /// The steps of one pass through memory, or 1.
    pub steps: u64,
    /// Its legs are a multiple of this many steps: a pass, or a short stretch between two records.
    pub unit: u64,
    /// For one step, by the cost model.
    pub seconds: f64,
    pub seconds_to_compile: f64,
}

/// Some steps to take in one way.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Leg {
    pub candidate: Candidate,
    pub steps: u64,
    pub is_in_duel: bool,
}

pub(crate) struct Tuner {
    cache: Cache,
    key: String,
    /// The cost model's favourite comes first.
    candidates: Vec<Candidate>,
    best: Candidate,
    /// The challengers that have had their duel.
    tried: usize,
    duel: Duel,
    /// The seconds that a step of the best takes.
    pace: f64,
    /// The seconds spent on the best, and on challengers.
    earned: f64,
    spent: f64,
}

#[derive(Default)]
struct Duel {
    legs: usize,
    /// The most steps a second that each side has made.
    challenger: f64,
    best: f64,
}

impl Duel {
    fn is_challengers_turn(&self) -> bool {
        self.legs.is_multiple_of(2)
    }
}

impl Tuner {
    /// `key` names the work and the device. There must be a candidate. Only the first rank has a cache.
    pub fn new(candidates: Vec<Candidate>, (cache, ranks): (Cache, Ranks), key: String) -> Tuner {
        let cache = if ranks.is_first() { cache } else { Cache::default() };
        let recalled = ranks.first(recall(&cache, &key)).and_then(|(tiling, tried)| {
            let known = candidates.iter().find(|known| Tiling { guess: tiling.guess, ..known.tiling } == tiling)?;
            Some((Candidate { tiling, ..*known }, tried))
        });
        let (best, tried) = recalled.unwrap_or((candidates[0], 0));
        Tuner {
            cache,
            key,
            candidates,
            best,
            tried,
            duel: Duel::default(),
            pace: best.seconds,
            earned: 0.0,
            spent: 0.0,
        }
    }

    /// For a backend that has no other way than `tiling`.
    pub fn untuned(tiling: Tiling) -> Tuner {
        let only = Candidate { tiling, steps: 1, unit: 1, seconds: LEG, seconds_to_compile: 0.0 };
        Tuner { tried: GUESSES, ..Tuner::new(vec![only], (Cache::default(), Ranks::ALONE), String::new()) }
    }

    pub fn best(&self) -> Candidate {
        self.best
    }

    /// Forgets what earlier runs found, and lifts the limit on time.
    pub fn start_afresh(&mut self) {
        (self.best, self.tried, self.duel, self.earned) = (self.candidates[0], 0, Duel::default(), f64::INFINITY);
    }

    /// There is none once all have been tried.
    pub fn challenger(&self) -> Option<Candidate> {
        self.challengers().next()
    }

    /// Those that are still to come and known: the model's candidates, or after them the guesses.
    pub fn challengers(&self) -> impl Iterator<Item = Candidate> {
        let rivals = &self.candidates[1..];
        let guesses =
            self.tried.checked_sub(rivals.len()).map_or(0..0, |guessed| guessed.min(GUESSES) + 1..GUESSES + 1);
        let guessing = |guess| Candidate { tiling: Tiling { guess, ..self.best.tiling }, ..self.best };
        rivals.iter().skip(self.tried).copied().chain(guesses.map(guessing))
    }

    /// A leg that is long enough to time.
    pub fn leg_of(&self, candidate: Candidate) -> Leg {
        Leg { candidate, steps: self.steps_in(LEG, candidate), is_in_duel: false }
    }

    /// What to do next, if the run can take `room` steps before it has to stop.
    pub fn next(&self, room: u64) -> Leg {
        let freely = |steps| Leg { candidate: self.best, steps, is_in_duel: false };
        let Some(challenger) = self.challenger() else { return freely(u64::MAX) };
        let trial = self.leg_of(challenger).steps as f64 * self.pace * challenger.seconds / self.best.seconds;
        let price = challenger.seconds_to_compile + (LEGS / 2) as f64 * trial;
        let wait = ((self.spent + price) / SHARE).max(PATIENCE) - self.earned;
        if self.duel.legs == 0 && wait > 0.0 {
            return freely(self.steps_in(wait.max(LEG), self.best));
        }
        let candidate = if self.duel.is_challengers_turn() { challenger } else { self.best };
        let steps = self.leg_of(candidate).steps.min(room - room % candidate.unit);
        if steps < self.steps_in(SHORTEST_LEG, candidate) {
            return freely(room);
        }
        Leg { candidate, steps, is_in_duel: true }
    }

    fn steps_in(&self, seconds: f64, candidate: Candidate) -> u64 {
        ((seconds / self.pace) as u64 / candidate.unit).clamp(1, 1 << 40) * candidate.unit
    }

    /// Takes note that `steps` of a leg took so many `seconds`.
    pub fn record(&mut self, leg: Leg, steps: u64, seconds: f64) {
        let (is_challenger, rate) =
            (leg.is_in_duel && self.duel.is_challengers_turn(), steps as f64 / seconds.max(1e-9));
        *if is_challenger { &mut self.spent } else { &mut self.earned } += seconds;
        // Within a duel the legs keep their length, so that they replay the same batches.
        if !is_challenger && self.duel.legs == 0 && steps > 0 {
            self.pace = 1.0 / rate;
        }
        if !leg.is_in_duel {
            return;
        }
        let duel = &mut self.duel;
        let fastest = if is_challenger { &mut duel.challenger } else { &mut duel.best };
        (*fastest, duel.legs) = (fastest.max(rate), duel.legs + 1);
        let ratio = duel.best / duel.challenger;
        if duel.legs == LEGS || (duel.legs >= LEGS_TO_LOSE && ratio > LOSES_ABOVE) {
            if let Some(winner) = self.challenger().filter(|_| ratio < WINS_BELOW) {
                (self.best, self.pace) = (winner, 1.0 / self.duel.challenger);
            }
            self.dismiss();
        }
    }

    /// Takes note of time that went on preparing a challenger.
    pub fn charge(&mut self, seconds: f64) {
        self.spent += seconds;
    }

    /// Moves on to the next challenger.
    pub fn dismiss(&mut self) {
        (self.tried, self.duel) = (self.tried + 1, Duel::default());
        // Another run may have come further.
        if recall(&self.cache, &self.key).is_none_or(|(_, tried)| tried <= self.tried) {
            self.cache.put(&self.key, &serde_json::to_vec(&(self.best.tiling, self.tried)).expect("it is plain data"));
        }
    }
}

/// The best tiling so far, and the challengers that were tried.
fn recall(cache: &Cache, key: &str) -> Option<(Tiling, usize)> {
    serde_json::from_slice(&cache.get(key)?).ok()
}

#[cfg(test)]
mod tests {
    use rollwave_stencil::Strategy;

    use super::*;

    /// The model ranks the depths as they come, and each takes a second to compile.
    fn tuner(cache: Cache) -> Tuner {
        let candidate = |steps: u64| {
            let tiling = Tiling { depth: Some(steps as usize), ..Strategy::Temporal.into() };
            Candidate { tiling, steps, unit: steps, seconds: 1e-3, seconds_to_compile: 1.0 }
        };
        Tuner::new([4, 2, 6, 8].map(candidate).into(), (cache, Ranks::ALONE), "work".into())
    }

    /// Runs on a machine that likes a depth of 6 and the guess 2. Returns the seconds that went on challengers.
    fn run(tuner: &mut Tuner, seconds: f64) -> f64 {
        run_with_stops(tuner, seconds, 1000)
    }

    fn run_with_stops(tuner: &mut Tuner, seconds: f64, room: u64) -> f64 {
        let (mut clock, mut lost, mut compiled) = (0.0, 0.0, vec![tuner.best().tiling]);
        while clock < seconds {
            let leg = tuner.next(room);
            let (Candidate { tiling, steps: depth, .. }, steps) = (leg.candidate, leg.steps.min(room));
            let preparing = if compiled.contains(&tiling) { 0.0 } else { 1.0 };
            compiled.push(tiling);
            tuner.charge(preparing);
            let taken =
                steps as f64 * 1e-3 * (1.0 + 0.1 * (depth.abs_diff(6) as f64 + tiling.guess.abs_diff(2) as f64));
            lost += preparing + if tiling == tuner.best().tiling { 0.0 } else { taken };
            clock += preparing + taken;
            tuner.record(leg, steps, taken);
            assert!(lost <= 0.11 * clock, "{lost} s of {clock} s");
        }
        lost
    }

    #[test]
    fn a_short_run_keeps_to_the_models_favourite() {
        let mut tuner = tuner(Cache::default());
        assert_eq!(run(&mut tuner, 5.0), 0.0);
        assert_eq!(tuner.best().steps, 4);
    }

    #[test]
    fn runs_find_the_fastest_between_them_within_a_tenth_of_their_time() {
        let folder = tempfile::tempdir().unwrap();
        let losses = [25.0; 6].map(|seconds| run(&mut tuner(Cache::at(folder.path())), seconds));
        assert!(losses[0] > 0.0 && losses[1] > 0.0 && losses[5] == 0.0, "{losses:?}");
        let Tiling { depth, guess, .. } = tuner(Cache::at(folder.path())).best().tiling;
        assert_eq!((depth, guess), (Some(6), 2));
    }

    #[test]
    fn a_run_that_stops_more_often_than_a_leg_lasts_tunes_too() {
        let mut tuner = tuner(Cache::default());
        run_with_stops(&mut tuner, 100.0, 9);
        assert_eq!((tuner.best().steps, tuner.challenger()), (6, None));
    }

    #[test]
    fn a_run_that_is_behind_leaves_the_result_of_another_alone() {
        let folder = tempfile::tempdir().unwrap();
        let [mut ahead, mut behind] = [(); 2].map(|()| tuner(Cache::at(folder.path())));
        run(&mut ahead, 100.0);
        assert!(run(&mut behind, 15.0) > 0.0);
        assert_eq!(tuner(Cache::at(folder.path())).best(), ahead.best());
    }

    #[test]
    fn an_entry_that_names_no_candidate_is_passed_over() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::at(folder.path());
        for entry in [b"[1, 2".to_vec(), serde_json::to_vec(&(Tiling::from(Strategy::Direct), 9)).unwrap()] {
            assert!(cache.put("work", &entry));
            let tuner = tuner(cache.clone());
            assert_eq!((tuner.best().steps, tuner.challenger().map(|next| next.steps)), (4, Some(2)));
        }
    }
}
