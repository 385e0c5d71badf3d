//! The HTTP connections that all clients share.
//!
//! The SDK's own client builds a TLS configuration for every service client, and that takes
//! longer than a call. This one builds it once, when the first HTTPS request needs it.

use std::collections::BTreeMap;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use aws_smithy_http_client::proxy::ProxyConfig;
use aws_smithy_http_client::tls::Provider;
use aws_smithy_http_client::tls::rustls_provider::CryptoMode;
use aws_smithy_http_client::{Connector, ConnectorBuilder};
use aws_smithy_runtime_api::client::http::{
    HttpClient, HttpConnector, HttpConnectorFuture, HttpConnectorSettings, SharedHttpConnector,
};
use aws_smithy_runtime_api::client::orchestrator::HttpRequest;
use aws_smithy_runtime_api::client::runtime_components::RuntimeComponents;

/// By their timeouts, which differ for the instance metadata service.
#[derive(Debug, Default)]
pub struct Transport(Mutex<BTreeMap<[Option<Duration>; 2], SharedHttpConnector>>);

impl HttpClient for Transport {
    fn http_connector(
        &self,
        settings: &HttpConnectorSettings,
        components: &RuntimeComponents,
    ) -> SharedHttpConnector {
        let new = || {
            let mut builder = Connector::builder()
                .proxy_config(ProxyConfig::from_env())
                .connector_settings(settings.clone());
            builder.set_sleep_impl(components.sleep_impl());
            SharedHttpConnector::new(Pools {
                builder,
                plain: OnceLock::new(),
                secure: OnceLock::new(),
            })
        };
        let mut pools = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        pools
            .entry([settings.connect_timeout(), settings.read_timeout()])
            .or_insert_with(new)
            .clone()
    }
}

#[derive(Debug)]
struct Pools {
    builder: ConnectorBuilder,
    plain: OnceLock<Connector>,
    secure: OnceLock<Connector>,
}

impl HttpConnector for Pools {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let connector = if request.uri().starts_with("http://") {
            self.plain.get_or_init(|| self.builder.clone().build_http())
        } else {
            self.secure.get_or_init(|| with_tls(self.builder.clone()))
        };
        connector.call(request)
    }
}

fn with_tls(builder: ConnectorBuilder) -> Connector {
    builder.tls_provider(Provider::Rustls(CryptoMode::AwsLc)).build()
}

/// The SDK parses the system's certificates once, for the first connector that needs them.
pub fn load_certificates() {
    with_tls(Connector::builder());
}
