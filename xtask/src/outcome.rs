//! The results of `interop`'s checks.

use anyhow::Result;

/// What was checked, and how it went.
pub(crate) type Outcome = (String, Result<()>);

/// Prints each, and returns how many failed.
pub(crate) fn report(outcomes: &[Outcome]) -> usize {
    for (name, outcome) in outcomes {
        match outcome {
            Ok(()) => println!("pass {name}"),
            Err(error) => println!("FAIL {name}: {error:#}"),
        }
    }
    outcomes.iter().filter(|(_, outcome)| outcome.is_err()).count()
}
