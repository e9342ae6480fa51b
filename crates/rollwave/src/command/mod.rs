//! The command line.

/// Prints a line. A reader that has gone away, as `head` does, is no reason to stop a run. Of several ranks, only the
/// first speaks.
macro_rules! say {
    ($($text:tt)*) => {{
        use std::io::Write;
        let line = format!($($text)*);
        if $crate::command::is_first() {
            let _ = writeln!(std::io::stdout(), "{line}");
        }
    }};
}

/// Calls a function that is generic over the precision of a case, its first argument.
macro_rules! in_precision {
    ($function:ident($case:expr $(, $argument:expr)*)) => {
        match $case.precision() {
            rollwave::expr::Precision::F32 => $function::<f32>($case $(, $argument)*),
            rollwave::expr::Precision::F64 => $function::<f64>($case $(, $argument)*),
        }
    };
}

mod bench;
mod bundled;
mod chart;
mod inspect;
mod run;
mod verify;

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, CommandFactory, Parser, ValueEnum};
use rollwave::prelude::*;

/// Runs finite-difference cases on a GPU or on the CPU's vector units, with the same bits on both.
#[derive(Parser)]
#[command(name = "rollwave", version, after_help = "Start with `rollwave cases`, then `rollwave run vortex-street`.")]
pub enum Command {
    /// Run a case, and write its snapshots, monitors, pictures and report
    #[command(after_help = run::EXAMPLES)]
    Run {
        #[command(flatten)]
        case: CaseChoice,
        #[command(flatten)]
        backend: BackendChoice,
        #[command(flatten)]
        options: run::Options,
    },
    /// Validate a case, and print its grid, memory, first time step and ghost widths
    Check {
        #[command(flatten)]
        case: CaseChoice,
        #[command(flatten)]
        backend: BackendChoice,
    },
    /// Take a few steps on every backend and strategy at hand, and compare them with the reference
    Verify {
        #[command(flatten)]
        case: CaseChoice,
        /// How many steps to take
        #[arg(long, value_name = "N", default_value_t = 20)]
        steps: u64,
    },
    /// Time the tile strategies and draw a chart. It tunes in full, and later runs of the case use the result
    Bench {
        /// A case file, or the name of a bundled case [default: the heat equation on 8192 x 8192 cells]
        case: Option<PathBuf>,
        #[command(flatten)]
        settings: Settings,
        /// Where to run. `auto` takes the GPU if there is one
        #[arg(long, value_enum, default_value_t, ignore_case = true)]
        backend: BackendName,
        /// Print JSON in place of the table
        #[arg(long)]
        json: bool,
        /// Where to write the chart, as SVG [default: out/NAME-BACKEND.svg]
        #[arg(long, value_name = "FILE", value_parser = svg_file)]
        chart: Option<PathBuf>,
    },
    /// Print the kernels that one step of a case takes
    Explain {
        #[command(flatten)]
        case: CaseChoice,
        #[command(flatten)]
        backend: BackendChoice,
        /// Print the generated CUDA too. It needs no GPU
        #[arg(long)]
        source: bool,
    },
    /// List the bundled cases
    Cases,
    /// Write out a bundled case, to edit
    New {
        /// The bundled case
        name: String,
        /// Where to write it [default: NAME.toml]
        file: Option<PathBuf>,
    },
    /// Print the JSON Schema of case files, with which an editor completes and checks them
    Schema,
    /// Print a script that completes this command in a shell
    #[command(after_help = "For bash, put `source <(rollwave completions bash)` in ~/.bashrc.")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
pub struct CaseChoice {
    /// A case file, or the name of a bundled case
    case: PathBuf,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Args)]
pub struct Settings {
    /// Change a key of the case, as in --set grid.cells=[64,64] or --set time.integrator=rk4
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// The CPU threads to use [default: one for each core, or for each of a rank's cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    threads: Option<u16>,
}

#[derive(Args)]
pub struct BackendChoice {
    /// Where to run. `auto` takes the GPU if there is one
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    backend: BackendName,
    /// How kernels go through the grid. Every strategy gives the same bits
    #[arg(long, default_value = "auto", value_parser = strategies())]
    strategy: Strategy,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum BackendName {
    #[default]
    Auto,
    Cuda,
    Cpu,
    Reference,
}

fn strategies() -> impl TypedValueParser<Value = Strategy> {
    let all = || [Strategy::Auto].into_iter().chain(Strategy::ALL);
    PossibleValuesParser::new(all().map(Strategy::name))
        .map(move |name| all().find(|each| each.name() == name).unwrap_or_default())
}

/// A slip such as `--chart case.toml` must not replace that file.
fn svg_file(name: &str) -> Result<PathBuf, &'static str> {
    name.to_lowercase().ends_with(".svg").then(|| name.into()).ok_or("the chart is SVG, so its name must end in .svg")
}

/// Why the command failed, and its exit status.
pub struct Failure {
    pub message: String,
    pub status: u8,
}

impl<E: Into<rollwave::Error>> From<E> for Failure {
    fn from(error: E) -> Failure {
        let error = error.into();
        Failure { message: error.to_string(), status: error.exit_status() }
    }
}

type Outcome<T = ()> = Result<T, Failure>;

fn is_first() -> bool {
    Ranks::current().is_ok_and(Ranks::is_first)
}

fn short(number: f64) -> String {
    rollwave::io::short(number, 7)
}

fn print(text: &str) -> Outcome {
    say!("{}", text.trim_end());
    Ok(())
}

fn count_of_steps(steps: u64) -> String {
    format!("{steps} step{}", if steps == 1 { "" } else { "s" })
}

impl Command {
    fn settings(&self) -> Option<&Settings> {
        match self {
            Command::Run { case, .. }
            | Command::Check { case, .. }
            | Command::Verify { case, .. }
            | Command::Explain { case, .. } => Some(&case.settings),
            Command::Bench { settings, .. } => Some(settings),
            _ => None,
        }
    }

    pub fn run(self) -> Outcome {
        if let Some(threads) = self.settings().and_then(|settings| settings.threads) {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.into()).build_global();
            pool.map_err(|error| Failure { message: format!("cannot start the threads: {error}"), status: 1 })?;
        }
        let ranks = Ranks::current()?;
        match self {
            Command::Run { case, backend, options } => {
                let stopper = run::Stopper::new(&options)?;
                run::run(&case.load()?, backend.open()?, &options, &stopper)
            }
            Command::Check { case, backend } => inspect::check(&case.load()?, backend.open()?),
            Command::Verify { case, steps } => verify::verify(&case.load()?, steps),
            Command::Bench { case, settings, backend, json, chart } => {
                let case = settings.apply(|set| match case {
                    Some(case) => Case::load(case, set),
                    None => Case::parse("heat", rollwave::bench::HEAT, set),
                })?;
                bench::bench(&case, || backend.open(), json, chart)
            }
            Command::Explain { case, backend, source } => {
                inspect::explain(&case.load()?, backend.open_to_plan(source)?, source)
            }
            Command::Cases => bundled::list(),
            Command::New { .. } if !ranks.is_first() => Ok(()),
            Command::New { name, file } => bundled::write(&name, file),
            Command::Schema => print(rollwave_cases::SCHEMA),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Command::command(), "rollwave", &mut script);
                print(&String::from_utf8_lossy(&script))
            }
        }
    }
}

impl CaseChoice {
    fn load(&self) -> Outcome<Case> {
        self.settings.apply(|set| Case::load(&self.case, set))
    }
}

impl Settings {
    fn apply(&self, read: impl FnOnce(&[&str]) -> Result<Case, rollwave::CaseError>) -> Outcome<Case> {
        Ok(read(&self.set.iter().map(String::as_str).collect::<Vec<_>>())?)
    }
}

impl BackendName {
    fn open(self) -> Outcome<Backend> {
        Ok(match self {
            BackendName::Auto => Backend::auto()?,
            BackendName::Cuda => Backend::cuda()?,
            BackendName::Cpu => Backend::cpu()?,
            BackendName::Reference => Backend::reference(),
        })
    }
}

impl BackendChoice {
    fn open(&self) -> Outcome<Backend> {
        Ok(self.backend.open()?.with_strategy(self.strategy))
    }

    /// A plan for CUDA can be shown without a GPU.
    fn open_to_plan(&self, source: bool) -> Outcome<Backend> {
        match (self.backend, source) {
            (BackendName::Cuda, _) | (BackendName::Auto, true) => {
                Ok(Backend::cuda().unwrap_or_else(|_| Backend::cuda_offline()).with_strategy(self.strategy))
            }
            (_, true) => Err(Failure {
                message: "--source prints CUDA, so it goes with --backend cuda or auto".into(),
                status: 2,
            }),
            (_, false) => self.open(),
        }
    }
}
