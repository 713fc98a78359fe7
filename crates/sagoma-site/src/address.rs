//! The address of a broker or a webhook.

use std::net::IpAddr;

use percent_encoding::percent_decode_str;
use ureq::http::Uri;

use crate::Error;

/// It has no `Debug`, since any part but the host may be a secret.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Address {
    pub(crate) secure: bool,
    /// Without the user and the password.
    pub(crate) uri: Uri,
    pub(crate) login: Option<(String, String)>,
}

impl Address {
    /// Fills in the placeholders of `template`. Its scheme is `plain`, or that and an `s`.
    pub(crate) fn parse(name: &str, template: &str, plain: &str) -> Result<Self, Error> {
        let text =
            sagoma::io::expand_address(template).map_err(|cause| Error::setting(name, cause))?;
        let malformed = || {
            let form =
                format!("{plain}:// or {plain}s://, perhaps a user and a password, and a host");
            Error::setting(
                name,
                format!("expected {form}; percent-encode any / ? or # in the password"),
            )
        };
        let (scheme, rest) = text.split_once("://").ok_or_else(malformed)?;
        let secure = match scheme.to_lowercase().strip_prefix(plain) {
            Some("") => false,
            Some("s") => true,
            _ => return Err(malformed()),
        };
        let authority = &rest[..rest.find(['/', '?', '#']).unwrap_or(rest.len())];
        let (login, rest) =
            authority.rfind('@').map_or((None, rest), |at| (Some(&rest[..at]), &rest[at + 1..]));
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let login = login.map(|login| login.split_once(':').unwrap_or((login, "")));
        let uri: Uri = format!("{scheme}://{rest}").parse().map_err(|_| malformed())?;
        let host = uri.host().filter(|host| !host.is_empty()).ok_or_else(malformed)?;
        let bad_port = uri.port().is_none() && uri.authority().is_some_and(|all| all != host);
        // An unencoded slash would make the start of a password the host or the port.
        if bad_port || (plain == "mqtt" && rest.contains('@')) {
            return Err(malformed());
        }
        Ok(Self {
            secure,
            uri,
            login: login.map(|(user, password)| (decoded(user), decoded(password))),
        })
    }

    pub(crate) fn host(&self) -> &str {
        self.uri.host().unwrap_or_default()
    }

    pub(crate) fn is_loopback(&self) -> bool {
        let host = self.host().trim_matches(['[', ']']);
        host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
    }

    /// The scheme, the host and the port, which are all that a message may show.
    pub(crate) fn shown(&self) -> String {
        let authority = self.uri.authority().map_or("", |authority| authority.as_str());
        format!("{}://{authority}", self.uri.scheme_str().unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_host_is_ever_shown() {
        let address =
            Address::parse("a", "mqtts://ann:hunter@2%2F@broker.example:1/home", "mqtt").unwrap();
        assert_eq!(address.login, Some(("ann".into(), "hunter@2/".into())));
        assert!(address.secure && address.shown() == "mqtts://broker.example:1");
        for wrong in [
            "http://ann:hunter@a",
            "mqtt://ann:hunter/2@a",
            "mqtt://a:hunter",
            "mqtt://ann:12/hunter@a",
        ] {
            let message = Address::parse("a", wrong, "mqtt").err().unwrap().to_string();
            assert!(!message.contains("hunter"), "{message}");
        }
    }
}
