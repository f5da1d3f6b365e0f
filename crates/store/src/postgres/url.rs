//! Reads a `postgres://` URL as libpq does, including the TLS options that tokio-postgres leaves to its caller.

use percent_encoding::percent_decode_str;
use tokio_postgres::{Config, config::SslMode};

use super::tls::{Check, Trust};

/// An error never quotes the URL, which may hold a password.
pub(super) fn parse(url: &str) -> Result<(Config, Trust), String> {
    if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
        return Err("it must start with postgres:// or postgresql://".into());
    }
    let (address, query) = url.split_once('?').unwrap_or((url, ""));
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
    let mut config: Config =
        format!("{address}?{}", others.join("&")).parse().map_err(|error| super::describe(&error))?;
    let (ssl_mode, check) = match (mode.as_str(), trust.roots.as_deref()) {
        ("disable", _) => (SslMode::Disable, Check::Nothing),
        ("verify-full", _) | ("prefer" | "require", Some("system")) => (SslMode::Require, Check::IssuerAndHost),
        ("verify-ca", _) | ("require", Some(_)) => (SslMode::Require, Check::Issuer),
        ("require", None) => (SslMode::Require, Check::Nothing),
        ("allow" | "prefer", _) => (SslMode::Prefer, Check::Nothing),
        _ => return Err("sslmode is one of disable, allow, prefer, require, verify-ca and verify-full".into()),
    };
    config.ssl_mode(ssl_mode);
    if config.get_password().is_none()
        && let Ok(password) = std::env::var("PGPASSWORD")
    {
        config.password(password);
    }
    Ok((config, Trust { check, ..trust }))
}
