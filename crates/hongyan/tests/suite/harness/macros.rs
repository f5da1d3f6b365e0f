/// Makes a test for each store out of each `async fn(World)`.
macro_rules! on_both_stores {
    ($($test:ident),* $(,)?) => {
        mod sqlite {$(
            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn $test() {
                super::$test($crate::harness::World::embedded().await).await
            }
        )*}

        #[cfg(feature = "cluster")]
        mod postgres {$(
            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn $test() {
                super::$test($crate::harness::World::cluster().await).await
            }
        )*}
    };
}

/// The result of a call that must succeed.
macro_rules! ok {
    ($caller:expr, $method:expr) => { ok!($caller, $method, {}) };
    ($caller:expr, $method:expr, $($params:tt)+) => {
        match $caller.call($method, json!($($params)+)).await {
            Ok(result) => result,
            Err(error) => panic!("{} failed: {error}", $method),
        }
    };
}

/// The error of a call that must fail with this code.
macro_rules! refused {
    ($code:expr, $caller:expr, $method:expr, $($params:tt)+) => {
        match $caller.call($method, json!($($params)+)).await {
            Ok(result) => panic!("{} should fail with {}, but gave {result}", $method, $code),
            Err(error) => {
                assert_eq!(error["code"], $code, "{}: {error}", $method);
                error
            }
        }
    };
}

/// Asserts that an object has these fields. It may have others.
macro_rules! assert_has {
    ($object:expr, $($fields:tt)+) => {{
        let object: &Value = &$object;
        for (name, expected) in json!($($fields)+).as_object().unwrap() {
            assert_eq!(&object[name], expected, "`{name}` in {object}");
        }
    }};
}
