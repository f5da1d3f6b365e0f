//! Reads a `postgres://` URL as libpq does, including the TLS options that tokio-postgres leaves to its caller.

use percent_encoding::percent_decode_str;
use tokio_postgres::{Config, config::SslMode};

use super::tls::{Check, Trust};

/// One config for each of the URL's hosts. An error never quotes the URL, which may hold a password.
pub(super) fn parse(url: &str) -> Result<(Vec<Config>, Trust), String> {
    let Parts { credentials, hosts, database, query } = Parts::of(url)?;
    let (mut mode, mut trust, mut others) = (String::from("prefer"), Trust::default(), Vec::new());
    for option in query.split('&').filter(|option| !option.is_empty()) {
        let (name, value) = option.split_once('=').unwrap_or((option, ""));
        let value = percent_decode_str(value).decode_utf8_lossy().into_owned();
        match name {
            "sslmode" => mode = value,
            "sslrootcert" => trust.roots = Some(value),
            "sslcert" => trust.certificate = Some(value),
            "sslkey" => trust.key = Some(value),
            _ => others.push(option),
        }
    }
    let (ssl_mode, check) = security(&mode, trust.roots.as_deref())?;

    // tokio-postgres takes the first `@`, wherever it is, for the end of the credentials.
    let credentials = credentials.map(|given| given.replace('@', "%40") + "@").unwrap_or_default();
    let query = others.join("&").replace('@', "%40");
    let configure = |host| {
        let url = format!("postgres://{credentials}{host}/{database}?{query}");
        let mut config: Config = url.parse().map_err(|error| super::describe(&error))?;
        if config.get_hosts().is_empty() && config.get_hostaddrs().is_empty() {
            return Err("it names no host; for a Unix socket, add ?host=/var/run/postgresql".to_owned());
        }
        if config.get_password().is_none()
            && let Ok(password) = std::env::var("PGPASSWORD")
        {
            config.password(password);
        }
        config.ssl_mode(ssl_mode);
        Ok(config)
    };
    Ok((hosts.split(',').map(configure).collect::<Result<_, _>>()?, Trust { check, ..trust }))
}

/// `postgres://credentials@hosts/database?query`, each part still percent-encoded.
struct Parts<'a> {
    credentials: Option<&'a str>,
    hosts: &'a str,
    database: &'a str,
    query: &'a str,
}

impl<'a> Parts<'a> {
    fn of(url: &'a str) -> Result<Self, &'static str> {
        let rest = url.strip_prefix("postgres://").or(url.strip_prefix("postgresql://"));
        let rest = rest.ok_or("it must start with postgres:// or postgresql://")?;
        let (credentials, rest) = match rest[..rest.find('/').unwrap_or(rest.len())].rfind('@') {
            Some(at) => (Some(&rest[..at]), &rest[at + 1..]),
            None => (None, rest),
        };
        let (address, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (hosts, database) = address.split_once('/').unwrap_or((address, ""));
        // A bare `/` in a password has cut it in two, and later errors would quote the pieces.
        if database.contains('@') || query.split_once('@').is_some_and(|(_, after)| ends_an_address(after)) {
            return Err("percent-encode each / in the password as %2F, and each @ after the host as %40");
        }
        Ok(Self { credentials, hosts, database, query })
    }
}

/// Whether text that follows an `@` reads as `host/database`, rather than as the rest of an option's value.
fn ends_an_address(text: &str) -> bool {
    text.split('&').next().is_some_and(|rest| rest.contains('/'))
}

/// As in libpq, a root certificate is checked whenever one is given.
fn security(mode: &str, roots: Option<&str>) -> Result<(SslMode, Check), &'static str> {
    Ok(match (mode, roots) {
        ("disable", _) => (SslMode::Disable, Check::Nothing),
        // Anyone can get a certificate from the system's authorities, so there it is the host that proves something.
        ("verify-full", _) | ("allow" | "prefer" | "require" | "verify-ca", Some("system")) => {
            (SslMode::Require, Check::IssuerAndHost)
        }
        ("verify-ca", None) => return Err("sslmode=verify-ca needs sslrootcert"),
        ("require" | "verify-ca", Some(_)) => (SslMode::Require, Check::Issuer),
        ("require", None) => (SslMode::Require, Check::Nothing),
        ("allow" | "prefer", Some(_)) => (SslMode::Prefer, Check::Issuer),
        ("allow" | "prefer", None) => (SslMode::Prefer, Check::Nothing),
        _ => return Err("sslmode is one of disable, allow, prefer, require, verify-ca and verify-full"),
    })
}
