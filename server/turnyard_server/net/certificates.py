"""The server's TLS certificate: the organiser's own, or one made here and known by its fingerprint."""

import datetime
import ssl
from dataclasses import dataclass
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from turnyard_client.dialling import fingerprint_of
from turnyard_rules.errors import BadInput
from turnyard_server.store.files import using, write_whole


@dataclass(frozen=True)
class Certificate:
    chain: Path
    key: Path
    fingerprint: str | None = None
    """Set if clients are to trust it by this alone."""

    def context(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        try:
            context.load_cert_chain(self.chain, self.key, password="")
        except OSError as error:
            raise BadInput(
                f"{self.chain} and {self.key} are not a PEM certificate and its unencrypted key; "
                "check --tls-cert and --tls-key"
            ) from error
        return context


def own_certificate(data: Path) -> Certificate:
    """Return the data folder's certificate, made on first use so that the join line never changes."""
    path = data / "tls.pem"
    with using(path):
        if not path.exists():
            write_whole(path, [_self_signed()], private=True)
        try:
            certificate = x509.load_pem_x509_certificate(path.read_bytes())
        except ValueError as error:
            raise BadInput("this is no certificate; restore it, or delete it to get a new one") from error
    return Certificate(path, path, fingerprint_of(certificate.public_bytes(serialization.Encoding.DER)))


def _self_signed() -> bytes:
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "Turnyard")])
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - datetime.timedelta(days=1))
        .not_valid_after(now + datetime.timedelta(days=3650))
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return certificate.public_bytes(pem) + secret
