//! The page of `purlin status`, and the diagnosis of a hang that reports share with it.

use super::page::{Fit, Ink, Page, Style};
use super::room::SCREEN;
use super::shorten;
use super::units::{MISSING, counted, duration, rank_list};
use purlin_analysis::findings::wording::seconds;
use purlin_analysis::status::{Diagnosis, RankGroup, SECOND_LOOK, Standing, Status, Trouble};
use purlin_analysis::tables::jobs::JobRow;
use purlin_analysis::text::{printable, range_list};

/// What a status page is about.
pub struct StatusPage<'a> {
    /// The job that is shown.
    pub job: &'a JobRow,
    /// Its status.
    pub status: &'a Status,
    /// The run's other jobs.
    pub others: &'a [&'a Status],
    /// The present, in seconds since 1970.
    pub now: f64,
    /// Whether to show everything, and not just what fits on a screen.
    pub is_whole: bool,
}

impl StatusPage<'_> {
    /// The text.
    pub fn render(&self, style: Style) -> String {
        if self.is_whole {
            return self.compose(style, usize::MAX, usize::MAX);
        }
        let choices = [(3, 16), (3, 10), (2, 10), (2, 6), (1, 8), (1, 6), (1, 4), (1, 2)];
        let mut pages = choices.iter().map(|&(causes, rows)| self.compose(style, causes, rows));
        pages
            .find(|text| text.lines().count() <= SCREEN)
            .unwrap_or_else(|| self.compose(style, 1, 1))
    }

    fn compose(&self, style: Style, causes: usize, rows: usize) -> String {
        let (mut page, Self { job, status, .. }) = (Page::new(style), self);
        let number =
            if self.others.is_empty() { String::new() } else { format!("Job {}: ", job.job) };
        let name = shorten::middle(&printable(&(number + &job.command)), page.width());
        page.heading(Ink::Strong, &name, "");
        page.paragraph(Ink::Plain, "", &self.standing());
        if !status.unmeasured.is_empty() {
            let ranks = shorten::end(&range_list(status.unmeasured.iter().copied()), 40);
            page.paragraph(Ink::Plain, "", &format!("Ranks without data: {ranks}."));
        }
        status.diagnoses.iter().take(causes).for_each(|it| diagnosis(&mut page, it, usize::MAX));
        if status.standing != Standing::EndedWell {
            groups(&mut page, status, rows);
        }
        let hidden = [
            (status.diagnoses.len().saturating_sub(causes), "more cause"),
            (status.groups.len().saturating_sub(rows), "more row"),
        ];
        let hidden = hidden.iter().filter(|(count, _)| *count > 0);
        let hidden = Vec::from_iter(hidden.map(|&(count, noun)| counted(count as u64, noun)));
        if !hidden.is_empty() && status.standing != Standing::EndedWell {
            page.paragraph(Ink::Faint, "", &format!("… and {} with --all", hidden.join(" and ")));
        }
        self.other_jobs(&mut page);
        page.finish()
    }

    fn standing(&self) -> String {
        let Self { job, status, .. } = self;
        let ago = |time: f64| format!("{} ago", seconds((self.now - time).max(0.01)));
        let size = match job.ranks {
            Some(ranks) => counted(ranks.into(), "rank"),
            None => "no MPI".into(),
        };
        let wall = duration(job.wall_s);
        let when = status.last_alive.map(|time| format!(" {}", ago(time))).unwrap_or_default();
        let mut text = match status.standing {
            Standing::Running => format!(
                "Running for {wall}, {size}. The data is current: two looks, {} s apart.",
                SECOND_LOOK.as_secs()
            ),
            Standing::Unseen => format!("Running on other hosts, or killed; {size}."),
            Standing::Failed => {
                format!(
                    "Not running, and did not end well; {size}. The data is from its end{when}, after {wall}."
                )
            }
            Standing::EndedWell => format!("The job ended well{when}, after {wall}; {size}."),
        };
        if let Some((count, oldest)) = status.elsewhere {
            text += &format!(
                " The data of {} on other hosts is as the file system last wrote it, up to {}.",
                counted(count as u64, if status.is_mpi { "rank" } else { "process" }),
                ago(oldest)
            );
        }
        if status.standing == Standing::Running && status.is_mpi && status.diagnoses.is_empty() {
            text += " No rank is seen to hold others up.";
        }
        text
    }

    fn other_jobs(&self, page: &mut Page) {
        let kinds = [
            (Standing::Running, "running"),
            (Standing::Unseen, "on other hosts"),
            (Standing::Failed, "did not end well"),
            (Standing::EndedWell, "ended well"),
        ];
        let lists = kinds.iter().filter_map(|(standing, words)| {
            let jobs = self.others.iter().filter(|other| other.standing == *standing);
            let jobs = Vec::from_iter(jobs.map(|other| other.job));
            (!jobs.is_empty()).then(|| format!("{} {words}", rank_list(&jobs)))
        });
        if !self.others.is_empty() {
            page.heading(Ink::Strong, "Other jobs", "choose one with --job N");
            page.paragraph(Ink::Plain, "", &Vec::from_iter(lists).join("; "));
        }
    }
}

/// A title, and at most so many sentences.
pub(super) fn diagnosis(page: &mut Page, diagnosis: &Diagnosis, sentences: usize) {
    let ink = if diagnosis.trouble <= Trouble::PeerGone { Ink::Alarm } else { Ink::Strong };
    page.heading(ink, &shorten::end(&printable(&diagnosis.title), page.width()), "");
    for sentence in diagnosis.sentences.iter().take(sentences) {
        page.paragraph(Ink::Plain, "", sentence);
    }
}

fn groups(page: &mut Page, status: &Status, rows: usize) {
    // The few ranks that are somewhere else are the likely cause; the largest group is the rule.
    let mut shown = Vec::from_iter(&status.groups);
    shown.sort_by_key(|group| group.ranks.len());
    if shown.len() > rows {
        shown.drain(rows - 1..shown.len() - 1);
    }
    shown.sort_by_key(|group| group.ranks[0]);
    let title = match (status.is_mpi, status.standing) {
        (false, _) => "Processes",
        (true, Standing::Failed) => "Where the ranks were",
        (true, _) => "Where the ranks are",
    };
    page.heading(Ink::Strong, title, "");
    page.grid(
        [
            (if status.is_mpi { "ranks" } else { "process" }, Fit::Word, Ink::Plain),
            ("state", Fit::Word, Ink::Accent),
            ("for", Fit::Number, Ink::Plain),
            ("peers", Fit::Text, Ink::Plain),
            ("where", Fit::Text, Ink::Plain),
            ("ending", Fit::Text, Ink::Plain),
        ],
        shown.into_iter().map(cells),
    );
}

fn cells(group: &RankGroup) -> [String; 6] {
    let waited = match group.waited_s {
        None => String::new(),
        Some((0.0, true)) => MISSING.into(),
        Some((time_s, true)) => format!("≥{}", duration(time_s)),
        Some((time_s, false)) => duration(time_s),
    };
    let RankGroup { ranks, state, peers, place, fate, .. } = group.clone();
    [rank_list(&ranks), state, waited, peers, place, fate]
}
