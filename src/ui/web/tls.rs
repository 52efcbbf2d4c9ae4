//! Loading the server's TLS certificate and key.

use std::{path::Path, sync::Arc};

use anyhow::{Context, Result, anyhow, bail};
use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        ServerConfig,
        crypto::aws_lc_rs,
        pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    },
};

use super::config::HttpConfig;
use crate::input::files::read_text;

const LARGEST_PEM_FILE_MIB: u64 = 1;

/// `None` if the config asks for plain HTTP.
pub(super) fn acceptor(config: &HttpConfig) -> Result<Option<TlsAcceptor>> {
    let Some(cert_file) = &config.tls_cert_file else {
        return Ok(None);
    };
    let Some(key_file) = &config.tls_key_file else {
        return Ok(None);
    };
    let chain = read_chain(cert_file)?;
    let key = read_key(key_file)?;

    let builder = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()?;
    let server = builder
        .with_no_client_auth()
        .with_single_cert(chain, key)
        .with_context(|| {
            format!(
                "cannot use {} with {}",
                cert_file.display(),
                key_file.display()
            )
        })?;
    Ok(Some(Arc::new(server).into()))
}

fn read_chain(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let pem = read_text(path, LARGEST_PEM_FILE_MIB)?;
    let chain: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(pem.as_bytes()).collect();
    match chain {
        Ok(chain) if !chain.is_empty() => Ok(chain),
        _ => bail!("{} holds no certificate in PEM format", path.display()),
    }
}

fn read_key(path: &Path) -> Result<PrivateKeyDer<'static>> {
    let pem = read_text(path, LARGEST_PEM_FILE_MIB)?;
    // The parser's own error could quote the key.
    PrivateKeyDer::from_pem_slice(pem.as_bytes()).map_err(|_| {
        anyhow!(
            "{} holds no unencrypted private key in PEM format",
            path.display()
        )
    })
}
