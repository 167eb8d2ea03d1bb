//! What a message costs on one kind of network, by its size.

use super::call_times::USUAL_EAGER_LIMIT;

/// From this size on, a message's time is taken to grow with its bytes and nothing else.
const BULK_BYTES: u64 = 16 << 10;

/// The times of a message of one size, in seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct MessageCost {
    /// What its bytes add to the latency.
    pub transfer: f64,
    /// The CPU time of the sender, and of the receiver. Both are part of the message's time.
    pub send: f64,
    pub receive: f64,
}

/// From the start of a send to the end of a receive that waits for it, a message takes twice the
/// latency plus its transfer.
#[derive(Clone, Debug)]
pub struct Link {
    pub latency: f64,
    /// In bytes/s, what a node's link carries in each direction.
    pub bandwidth: f64,
    /// A message of this size or more waits for its receive to be posted.
    pub eager_limit: u64,
    /// By size. Costs are interpolated between these sizes.
    pub sizes: Vec<(u64, MessageCost)>,
}

impl Link {
    pub fn new(latency: f64, bandwidth: f64) -> Self {
        Self { latency, bandwidth, eager_limit: USUAL_EAGER_LIMIT, sizes: Vec::new() }
    }

    /// The link on which messages of these sizes take these times.
    pub fn of_times(mut times: Vec<(u64, f64)>) -> Self {
        times.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        times.dedup_by_key(|time| time.0);
        let small = times.iter().filter(|time| time.0 < BULK_BYTES);
        let empty = small.map(|time| time.1).reduce(f64::min).unwrap_or(0.0);
        let cost =
            |time: f64| MessageCost { transfer: (time - empty).max(0.0), ..Default::default() };
        let sizes: Vec<_> = times.into_iter().map(|(bytes, time)| (bytes, cost(time))).collect();
        let largest = sizes.last().filter(|size| size.0 >= BULK_BYTES);
        let bandwidth =
            largest.map_or(f64::INFINITY, |(bytes, cost)| *bytes as f64 / cost.transfer);
        Self { sizes, ..Self::new(empty / 2.0, bandwidth) }
    }

    /// The same link with one bandwidth for all sizes, and the overheads of its smallest messages.
    pub fn with_bandwidth(self, bandwidth: f64) -> Self {
        let empty = MessageCost { transfer: 0.0, ..self.cost(0) };
        Self { bandwidth, sizes: vec![(0, empty)], ..self }
    }

    /// The whole time of a message.
    pub fn time(&self, cost: MessageCost) -> f64 {
        2.0 * self.latency + cost.transfer
    }

    #[inline]
    pub fn cost(&self, bytes: u64) -> MessageCost {
        let above = self.sizes.partition_point(|size| size.0 < bytes);
        let first = self.sizes.first().map(|size| size.1).unwrap_or_default();
        let (low_bytes, low) = match above.checked_sub(1) {
            Some(below) => self.sizes[below],
            None => (0, MessageCost { transfer: 0.0, ..first }),
        };
        let further = (bytes - low_bytes) as f64;
        let cost = match self.sizes.get(above) {
            Some(&(high_bytes, high)) => {
                let share = further / (high_bytes - low_bytes).max(1) as f64;
                let between = |low: f64, high: f64| low + (high - low) * share;
                MessageCost {
                    transfer: between(low.transfer, high.transfer),
                    send: between(low.send, high.send),
                    receive: between(low.receive, high.receive),
                }
            }
            None => {
                let growth =
                    if low_bytes >= BULK_BYTES { bytes as f64 / low_bytes as f64 } else { 1.0 };
                MessageCost {
                    transfer: (low.transfer + further / self.bandwidth).max(low.transfer * growth),
                    send: low.send * growth,
                    receive: low.receive * growth,
                }
            }
        };
        let time = self.time(cost);
        MessageCost { send: cost.send.min(time), receive: cost.receive.min(time), ..cost }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_interpolated_and_then_follow_the_bandwidth() {
        let link = Link::of_times(vec![(1 << 20, 3.0), (0, 1.0), (1 << 19, 1.5)]);
        let time = |bytes| link.time(link.cost(bytes));
        assert_eq!([0, 1 << 18, 3 << 18, 1 << 21].map(time), [1.0, 1.25, 2.25, 5.0]);
        assert_eq!(link.latency, 0.5);
    }
}
