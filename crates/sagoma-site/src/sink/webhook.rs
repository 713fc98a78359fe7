//! Reports by HTTP POST.

use std::fmt;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use ureq::Agent;

use super::queued::{Destination, Failure};
use crate::address::Address;
use crate::{Error, Report, Trust};

const TIMEOUT: Duration = Duration::from_secs(10);
/// Attempts at a report that makes the server fail, which take about two minutes.
const SERVER_ERROR_ATTEMPTS: u32 = 32;
/// Attempts at a report that the server rejects.
const REJECTED_ATTEMPTS: u32 = 4;

/// Posts each report as JSON. Redirects are not followed.
pub struct Webhook {
    address: Address,
    agent: Agent,
}

impl Webhook {
    /// For an `http://` or `https://` address. A user and a password in it are sent by basic
    /// authentication, and `{env:NAME}` and `{file:PATH}` are filled in.
    pub fn new(url: &str, trust: &Trust) -> Result<Self, Error> {
        let address = Address::parse("webhook", url, "http")?;
        let mut config = Agent::config_builder()
            .timeout_global(Some(TIMEOUT))
            .http_status_as_error(false)
            .max_redirects(0)
            // A connection that the server has closed would cost a retry.
            .max_idle_connections(0)
            .user_agent(concat!("sagoma/", env!("CARGO_PKG_VERSION")));
        if address.secure {
            config = config.tls_config(trust.for_http()?);
        }
        if address.is_loopback() {
            config = config.proxy(None);
        }
        Ok(Self { address, agent: config.build().into() })
    }
}

impl Destination for Webhook {
    fn name(&self) -> String {
        self.address.shown()
    }

    fn deliver(&self, report: &Report) -> Result<(), Failure> {
        let mut request = (self.agent.post(&self.address.uri))
            .content_type("application/json")
            .header("Idempotency-Key", format!("{}-{}", report.id, report.event.name()));
        if let Some((user, password)) = &self.address.login {
            let login = BASE64_STANDARD.encode(format!("{user}:{password}"));
            request = request.header("Authorization", format!("Basic {login}"));
        }
        let status = match request.send(report.to_json()) {
            Ok(response) => response.status(),
            // Its message quotes the address.
            Err(ureq::Error::BadUri(_)) => return Err(Failure::Unavailable("bad address".into())),
            Err(cause) => return Err(Failure::Unavailable(cause.to_string())),
        };
        let cause = format!("it answers {status}");
        match status.as_u16() {
            200..300 => Ok(()),
            408 | 429 | 502..=504 => Err(Failure::Unavailable(cause)),
            500.. => Err(Failure::Refused { cause, attempts: SERVER_ERROR_ATTEMPTS }),
            _ => Err(Failure::Refused { cause, attempts: REJECTED_ATTEMPTS }),
        }
    }
}

impl fmt::Debug for Webhook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Webhook({})", self.name())
    }
}
