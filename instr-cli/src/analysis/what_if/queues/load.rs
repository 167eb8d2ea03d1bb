//! Counts the jobs that are queued for something, and those that it serves.

#[derive(Default)]
pub(super) struct Load {
    since: f64,
    queued: i64,
    served: i64,
    /// The most that have been served at once for any time.
    pub most_served: i64,
    /// The fewest that have been served at once while others were queued.
    pub least_served: Option<i64>,
}

impl Load {
    pub fn add(&mut self, now: f64, queued: i64, served: i64) {
        if std::mem::replace(&mut self.since, now) < now {
            self.most_served = self.most_served.max(self.served);
            if self.queued > 0 {
                self.least_served = Some(self.least_served.unwrap_or(i64::MAX).min(self.served));
            }
        }
        (self.queued, self.served) = (self.queued + queued, self.served + served);
    }
}
