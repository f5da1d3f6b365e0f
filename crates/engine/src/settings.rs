//! An app's settings. Rules read them inside their own transaction, so a change holds on every node from its commit.

use hongyan_protocol::{
    Code,
    settings::{GetSettings, Settings, UpdateSettings},
};
use hongyan_store::{Json, Lock, Tx};

use crate::{
    Engine,
    access::Backend,
    apps::AppKey,
    error::{Reply, Result},
};

pub(crate) async fn get(engine: Engine, Backend { app }: Backend, _: GetSettings) -> Reply<Settings> {
    engine.read(move |tx| load(tx, app)).await
}

pub(crate) async fn update(engine: Engine, Backend { app }: Backend, update: UpdateSettings) -> Reply<Settings> {
    let update = engine.write([Lock::new(app, "settings", "")], move |write| {
        let (current, default) = (load(write, app)?, Settings::default());
        let settings = Settings { send_rate: update.send_rate.applied_or(current.send_rate, default.send_rate) };
        write.execute("UPDATE apps SET settings = $2 WHERE key = $1", (app, Json(&settings)))?;
        Ok(settings)
    });
    update.await
}

pub(crate) fn load(tx: &mut Tx<'_>, app: AppKey) -> Result<Settings> {
    let settings = tx.optional("SELECT settings FROM apps WHERE key = $1 AND id IS NOT NULL", (app,))?;
    let Json(settings) = settings.ok_or_else(|| Code::Unauthorized.because("the app has been deleted"))?;
    Ok(settings)
}
