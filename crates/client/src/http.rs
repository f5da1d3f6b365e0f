use std::time::Duration;

use hongyan_protocol::{Id, Method};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;

use crate::Error;

const TIMEOUT: Duration = Duration::from_secs(60);

/// Calls methods over HTTP. Clones share their connections.
#[derive(Clone)]
pub struct Http {
    client: reqwest::Client,
    url: String,
    credential: String,
    user: Option<Id>,
}

impl Http {
    /// `url` is the server's address, such as `http://127.0.0.1:8420`. `credential` is an API key, the operator key
    /// or a user's token; leave it empty for the methods that need none.
    pub fn new(url: &str, credential: &str) -> Result<Self, Error> {
        let client = reqwest::Client::builder().timeout(TIMEOUT).build().map_err(Error::transport)?;
        Ok(Self { client, url: url.trim_end_matches('/').to_owned(), credential: credential.to_owned(), user: None })
    }

    /// With an API key, a client that acts as this user and under that user's rules.
    pub fn as_user(&self, user: impl Into<Id>) -> Self {
        Self { user: Some(user.into()), ..self.clone() }
    }

    pub async fn call<M: Method>(&self, params: &M) -> Result<M::Output, Error> {
        #[derive(Deserialize)]
        struct Failure {
            error: hongyan_protocol::Error,
        }

        let mut request = self
            .client
            .post(format!("{}/v1/{}", self.url, M::NAME))
            .header("content-type", "application/json")
            .body(serde_json::to_vec(params).map_err(Error::transport)?);
        if !self.credential.is_empty() {
            request = request.bearer_auth(&self.credential);
        }
        if let Some(user) = &self.user {
            request = request.header("hongyan-user", utf8_percent_encode(user, NON_ALPHANUMERIC).to_string());
        }
        let response = request.send().await.map_err(Error::transport)?;
        let status = response.status();
        let body = response.bytes().await.map_err(Error::transport)?;
        if status.is_success() {
            return serde_json::from_slice(&body).map_err(Error::transport);
        }
        Err(match serde_json::from_slice::<Failure>(&body) {
            Ok(failure) => failure.error.into(),
            Err(_) => Error::transport(format!("HTTP {status}")),
        })
    }
}
