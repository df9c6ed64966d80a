//! The editor's indicators of work in progress.

use hornpipe::Tally;
use lsp_server::{RequestId, Response};
use lsp_types::notification::Progress;
use lsp_types::request::WorkDoneProgressCreate;
use lsp_types::{
    ProgressParams, ProgressParamsValue, ProgressToken, WorkDoneProgress, WorkDoneProgressBegin,
    WorkDoneProgressCreateParams, WorkDoneProgressEnd, WorkDoneProgressReport,
};

use super::client::Client;
use super::job::JobId;

/// A job that is worth an indicator.
#[derive(Clone, PartialEq)]
pub(super) struct Activity {
    pub(super) job: JobId,
    pub(super) title: String,
    pub(super) tally: Tally,
}

/// The indicators that have been asked for, and not yet ended.
#[derive(Default)]
pub(super) struct Indicators(Vec<Indicator>);

struct Indicator {
    /// As it was last shown.
    activity: Activity,
    state: State,
}

#[derive(PartialEq)]
enum State {
    /// The token may not be used before the client has answered this request.
    Requested(RequestId),
    Refused,
    Shown,
}

pub(super) fn token(job: JobId) -> ProgressToken {
    ProgressToken::String(format!("hornpipe/{job}"))
}

impl Indicators {
    /// Makes the editor show `activities`, and no others.
    pub(super) fn show(&mut self, mut activities: Vec<Activity>, client: &mut Client) {
        self.0.retain_mut(|Indicator { activity, state }| {
            let current = activities.extract_if(.., |it| it.job == activity.job).next();
            match (current, &state) {
                (Some(current), State::Shown) if current != *activity => {
                    *activity = current;
                    activity.send(WorkDoneProgress::Report(activity.report()), client);
                }
                (None, State::Shown) => {
                    activity.send(WorkDoneProgress::End(WorkDoneProgressEnd::default()), client);
                    return false;
                }
                (None, State::Refused) => return false,
                _ => {}
            }
            true
        });
        for activity in activities {
            let params = WorkDoneProgressCreateParams { token: token(activity.job) };
            let state = State::Requested(client.request::<WorkDoneProgressCreate>(params));
            self.0.push(Indicator { activity, state });
        }
    }

    /// Begins the indicator that waits for `response`, if one does.
    pub(super) fn receive(&mut self, response: Response, client: &mut Client) {
        let waiting = State::Requested(response.id);
        let Some(Indicator { activity, state }) = self.0.iter_mut().find(|it| it.state == waiting)
        else {
            return;
        };
        *state = if response.response_result.is_ok() { State::Shown } else { State::Refused };
        if *state == State::Shown {
            let WorkDoneProgressReport { cancellable, message, percentage } = activity.report();
            let title = activity.title.clone();
            let begin = WorkDoneProgressBegin { title, cancellable, message, percentage };
            activity.send(WorkDoneProgress::Begin(begin), client);
        }
    }
}

impl Activity {
    fn report(&self) -> WorkDoneProgressReport {
        let Tally { settled, total, .. } = self.tally;
        WorkDoneProgressReport {
            cancellable: Some(true),
            message: (total > 0).then(|| format!("{settled} of {total} settled")),
            percentage: Some((100 * settled / total.max(1)) as u32),
        }
    }

    fn send(&self, progress: WorkDoneProgress, client: &mut Client) {
        let value = ProgressParamsValue::WorkDone(progress);
        client.notify::<Progress>(ProgressParams { token: token(self.job), value });
    }
}
