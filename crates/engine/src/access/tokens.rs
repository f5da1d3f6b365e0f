//! Users' tokens: issuing, verifying and revoking.

use hongyan_protocol::{
    Code, Empty, Error, Id, Millis,
    tokens::{IssueToken, Platform, RevokeTokens, Token},
};
use hongyan_store::Tx;
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation, dangerous::insecure_decode_claims};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Backend, UserKey, keys};
use crate::{
    Engine,
    apps::AppKey,
    delivery::Notice,
    error::{Reply, Result, internal},
    users,
};

const DEFAULT_TTL_SECONDS: u32 = 86_400;
/// How far ahead a signer's clock may be. A token from further in the future would outlive a revocation.
const CLOCK_SKEW_MS: Millis = 60_000;

/// What a verified token allows.
#[derive(Debug, Clone)]
pub(crate) struct Grant {
    pub(crate) expires_at: Millis,
    issued_at: Millis,
    /// Only in a token from `tokens.issue`.
    generation: Option<i64>,
    device: Option<Id>,
    platform: Option<Platform>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Revocation {
    generation: i64,
    at: Millis,
}

impl Revocation {
    /// Generations are exact, whatever the clocks say. A token that a backend signed itself has only its time.
    pub(crate) fn covers(&self, grant: &Grant) -> bool {
        grant.generation.map_or(grant.issued_at <= self.at, |generation| generation < self.generation)
    }
}

/// JWT libraries differ in how they write these: times with or without a fraction, and `aud` with or without a list.
#[derive(Deserialize)]
struct Claims {
    sub: Id,
    aud: OneId,
    iat: f64,
    exp: f64,
    nbf: Option<f64>,
    device: Option<Id>,
    platform: Option<Platform>,
    #[serde(rename = "hongyan_generation")]
    generation: Option<i64>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`aud` must be one app id")]
enum OneId {
    Bare(Id),
    Listed([Id; 1]),
}

pub(crate) async fn issue_token(engine: Engine, Backend { app }: Backend, params: IssueToken) -> Reply<Token> {
    let now = engine.clock.now();
    engine.read(move |tx| issue(tx, app, &params, now)).await
}

pub(crate) async fn revoke_tokens(engine: Engine, Backend { app }: Backend, params: RevokeTokens) -> Reply<Empty> {
    let user = UserKey { app, id: params.user };
    let revoke = engine.write([user.lock()], move |write| {
        users::require(write, &user, "user")?;
        let generation = write.returning(
            "UPDATE users SET token_generation = token_generation + 1 WHERE app = $1 AND id = $2
             RETURNING token_generation",
            (app, &user.id),
        )?;
        let revocation = Revocation { generation, at: write.now };
        write.execute(
            "INSERT INTO revocations (app, user_id, device, generation, revoked_at) VALUES ($1, $2, $3, $4, $5)
             ON CONFLICT (app, user_id, device) DO UPDATE SET generation = $4, revoked_at = $5",
            (app, &user.id, params.device.as_deref().unwrap_or(""), generation, revocation.at),
        )?;
        write.notify(Notice::Revoked { user: user.clone(), device: params.device.clone(), revocation });
        Ok(revocation.at)
    });
    let next_second = (revoke.await? / 1000 + 1) * 1000;
    tokio::time::sleep(engine.clock.until(next_second)).await;
    Ok(Empty {})
}

/// A token's claims, unverified, for a person to read.
pub fn token_claims(token: &str) -> Option<serde_json::Value> {
    insecure_decode_claims(token).ok()
}

fn issue(tx: &mut Tx<'_>, app: AppKey, params: &IssueToken, now: Millis) -> Result<Token> {
    const FIND: &str = "
        SELECT a.id, u.token_generation FROM apps a JOIN users u ON u.app = a.key
        WHERE a.key = $1 AND a.id IS NOT NULL AND u.id = $2";
    let (app_id, generation): (Id, i64) =
        tx.optional(FIND, (app, &params.user))?.ok_or_else(|| users::unknown(&params.user).at("user"))?;
    let iat = now / 1000;
    let exp = iat + i64::from(params.ttl_seconds.map_or(DEFAULT_TTL_SECONDS, u32::from));
    let mut claims =
        json!({ "sub": params.user, "aud": app_id, "iat": iat, "exp": exp, "hongyan_generation": generation });
    if let Some(device) = &params.device {
        claims["device"] = json!(device);
    }
    if let Some(platform) = params.platform {
        claims["platform"] = json!(platform);
    }
    let token = EncodingKey::from_secret(keys::signing_secret(tx, app)?.as_bytes())
        .and_then(|key| jsonwebtoken::encode(&Header::new(Algorithm::HS256), &claims, &key))
        .map_err(|_| internal())?;
    Ok(Token { token, expires_at: exp * 1000 })
}

/// Accepts a token that is signed, in date and unrevoked, and whose user exists.
pub(super) fn verify(tx: &mut Tx<'_>, token: &str, now: Millis) -> Result<(UserKey, Grant)> {
    let claims = token_claims(token).ok_or_else(|| unauthorized("this is neither a known key nor a JWT"))?;
    let claims: Claims = hongyan_protocol::parse_params(&claims.to_string()).map_err(|error| {
        unauthorized(format!("the token's `{}` is wrong: {}", error.field.unwrap_or_default(), error.message))
    })?;
    let (OneId::Bare(app_id) | OneId::Listed([app_id])) = &claims.aud;
    let secrets: Vec<(AppKey, String)> = tx.all(
        "SELECT s.app, s.secret FROM apps a JOIN signing_secrets s ON s.app = a.key
         WHERE a.id = $1 AND (s.expires_at IS NULL OR s.expires_at > $2)",
        (app_id, now),
    )?;
    let Some((app, _)) = secrets.iter().find(|(_, secret)| is_signed_with(token, secret)) else {
        return Err(unauthorized("the token is not signed with HS256 and the secret of the app in its `aud`").into());
    };

    let millis = |seconds: f64| (seconds * 1000.0).clamp(0.0, 9e15) as Millis;
    if millis(claims.iat.max(claims.nbf.unwrap_or(0.0))) > now + CLOCK_SKEW_MS {
        return Err(unauthorized("the token's `iat` or `nbf` is in the future; they count seconds").into());
    }
    let Claims { sub, iat, exp, generation, device, platform, .. } = claims;
    let grant = Grant { expires_at: millis(exp), issued_at: millis(iat), generation, device, platform };
    if grant.expires_at <= now {
        return Err(Code::TokenExpired.because("the token has expired").into());
    }
    let user = UserKey { app: *app, id: sub };
    grant.check_standing(tx, &user, grant.device.as_ref())?;
    Ok((user, grant))
}

impl Grant {
    /// Whether the token may be used from this device.
    pub(super) fn check_binding(&self, device: &Id, platform: Platform) -> Reply<()> {
        if self.device.as_ref().is_some_and(|bound| bound != device) {
            return Err(unauthorized("the token is bound to another device").at("device"));
        }
        if self.platform.is_some_and(|bound| bound != platform) {
            return Err(unauthorized("the token is bound to another platform").at("platform"));
        }
        Ok(())
    }

    /// Whether the user exists, and the token has been revoked neither for them nor for this device.
    pub(super) fn check_standing(&self, tx: &mut Tx<'_>, user: &UserKey, device: Option<&Id>) -> Result<()> {
        let revocations: Vec<Option<(i64, Millis)>> = tx.all(
            "SELECT r.generation, r.revoked_at
             FROM apps a
             JOIN users u ON u.app = a.key
             LEFT JOIN revocations r ON r.app = u.app AND r.user_id = u.id AND r.device IN ('', $3)
             WHERE a.key = $1 AND a.id IS NOT NULL AND u.id = $2",
            (user.app, &user.id, device),
        )?;
        if revocations.is_empty() {
            return Err(unauthorized("the token's user does not exist; create it with `users.upsert`").into());
        }
        if revocations.into_iter().flatten().any(|(generation, at)| Revocation { generation, at }.covers(self)) {
            return Err(unauthorized("the token has been revoked").into());
        }
        Ok(())
    }
}

/// The signature only. Times are checked against the engine's own clock.
fn is_signed_with(token: &str, secret: &str) -> bool {
    let mut validation = Validation::new(Algorithm::HS256);
    validation.required_spec_claims.clear();
    (validation.validate_exp, validation.validate_aud) = (false, false);
    DecodingKey::from_secret(secret.as_bytes())
        .and_then(|key| jsonwebtoken::decode::<serde::de::IgnoredAny>(token, &key, &validation))
        .is_ok()
}

fn unauthorized(message: impl Into<String>) -> Error {
    Code::Unauthorized.because(message)
}
