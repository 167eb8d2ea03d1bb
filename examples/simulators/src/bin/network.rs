//! A network test on turmoil: every client gets the right answers from a server, though one is cut
//! off for a while. The network is simulated in this process, and no real socket is opened.
//!
//! Run it with `cargo run -p instr-simulator-examples --bin network -- [SEED]`. It prints a line
//! for each call, and writes `network.trace`. The lines that tracing adds end in `// instr`.

use std::net::{Ipv4Addr, SocketAddr};
use std::rc::Rc;
use std::time::Duration;

use instr_core::{Container, ContainerType, LinkType, Tracer, state}; // instr
use tokio::time::sleep;
use turmoil::net::UdpSocket;

const CLIENTS: u64 = 3;
const CALLS_PER_CLIENT: u64 = 8;
const PORT: u16 = 9000;

#[derive(ContainerType)] // instr
struct Node; // instr

#[derive(LinkType)] // instr
struct Request; // instr

#[derive(LinkType)] // instr
struct Reply; // instr

/// The time of the host that is running. Hosts take turns, so it may go back between them.
fn now() -> f64 {
    turmoil::sim_elapsed().unwrap_or_default().as_secs_f64()
}

async fn receive(socket: &UdpSocket) -> turmoil::Result<(u64, SocketAddr)> {
    let mut bytes = [0; size_of::<u64>()];
    let (_, sender) = socket.recv_from(&mut bytes).await?;
    Ok((u64::from_be_bytes(bytes), sender))
}

/// Answers each request in a task of its own, so that the answers overlap.
async fn server(seed: u64, row: Container<Node>) -> turmoil::Result {
    let socket = Rc::new(UdpSocket::bind((Ipv4Addr::UNSPECIFIED, PORT)).await?);
    let mut random = fastrand::Rng::with_seed(seed);
    loop {
        let request = receive(&socket).await?;
        row.end_link(Request, request.0); // instr
        let work = Duration::from_millis(random.u64(10..50));
        tokio::task::spawn_local(square(Rc::clone(&socket), request, work, row.clone()));
    }
}

#[state(container = row, color = "#2ca02c")] // instr
async fn square(
    socket: Rc<UdpSocket>,
    (number, client): (u64, SocketAddr),
    work: Duration,
    row: Container<Node>, // instr
) -> std::io::Result<usize> {
    sleep(work).await;
    row.start_link(Reply, number); // instr
    socket.send_to(&number.pow(2).to_be_bytes(), client).await
}

async fn client(name: String, first_number: u64, row: Container<Node>) -> turmoil::Result {
    let socket = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, PORT)).await?;
    for number in first_number..first_number + CALLS_PER_CLIENT {
        sleep(Duration::from_millis(12)).await;
        let start = now();
        assert_eq!(call(&socket, number, &row).await?, number * number);
        println!("{name} {number} {start} {}", now());
    }
    Ok(())
}

#[state(container = row)] // instr
async fn call(socket: &UdpSocket, number: u64, row: &Container<Node>) -> turmoil::Result<u64> {
    row.start_link(Request, number); // instr
    socket.send_to(&number.to_be_bytes(), ("server", PORT)).await?;
    let (answer, _) = receive(socket).await?;
    row.end_link(Reply, number); // instr
    Ok(answer)
}

/// Holds back the messages of one client for 300 ms.
async fn outage() -> turmoil::Result {
    sleep(Duration::from_millis(200)).await;
    turmoil::hold("client-1", "server");
    sleep(Duration::from_millis(300)).await;
    turmoil::release("client-1", "server");
    Ok(())
}

fn main() -> turmoil::Result {
    let mut args = std::env::args().collect();
    let builder = Tracer::builder().paje("network.trace").env().args(&mut args); // instr
    let [seed] = instr_simulator_examples::numbers(&args, "network [SEED]", [1]);
    let tracer = builder.clock_fn(now).start()?; // instr

    let mut simulation = turmoil::Builder::new()
        .rng_seed(seed)
        .tick_duration(Duration::from_millis(5))
        .min_message_latency(Duration::from_millis(10))
        .max_message_latency(Duration::from_millis(60))
        .build();
    let row = tracer.create("server"); // instr
    simulation.host("server", move || server(seed, row.clone()));
    for index in 0..CLIENTS {
        let name = format!("client-{index}");
        let row = tracer.create(&name); // instr
        simulation.client(name.clone(), client(name, index * CALLS_PER_CLIENT, row));
    }
    simulation.client("outage", outage());

    println!("client number start end");
    // A failed test is the one whose trace is wanted.
    let outcome = simulation.run();
    eprintln!("{}", tracer.finish()?); // instr
    outcome
}
