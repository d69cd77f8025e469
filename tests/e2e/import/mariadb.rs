//! A MariaDB server in a site's folder.

use crate::harness::{Invocation, Port, Site};

pub const PASSWORD: &str = "sesame-4711";

/// It has the database `shop`, whose `owner` may do anything and whose `reader` may only select.
pub struct MariaDb(Port);

impl MariaDb {
    pub async fn start(site: &Site) -> Self {
        let port = Port::reserve();
        let in_folder = |option: &str, name: &str| format!("--{option}={}", site.path(name).display());
        let mut settings =
            vec!["--no-defaults".to_owned(), in_folder("datadir", "mariadb"), in_folder("tmpdir", "logs")];
        settings.extend(["--innodb-log-file-size=4M", "--innodb-flush-method=nosync"].map(String::from));

        let mut install = site.command("mariadb-install-db");
        install.args(&settings).args(["--skip-test-db", "--skip-name-resolve", "--force"]);
        Invocation::new(install).await.succeeds();

        let grant =
            |rights, user| format!("GRANT {rights} ON shop.* TO {user}@'127.0.0.1' IDENTIFIED BY '{PASSWORD}';\n");
        let database = "CREATE DATABASE shop CHARACTER SET utf8mb4;\n".to_owned();
        site.write("init.sql", database + &grant("ALL", "owner") + &grant("SELECT", "reader"));
        let mut server = site.command("mariadbd");
        server.args(&settings).args([in_folder("init-file", "init.sql"), in_folder("socket", "mariadb.sock")]);
        // It runs as root only if told to. For anyone else the option does nothing.
        server.args([
            "--user=root",
            "--skip-name-resolve",
            "--bind-address=127.0.0.1",
            &format!("--port={}", port.number()),
        ]);
        let server = site.add_process("mariadb", server);
        server.spawn();
        server.wait_for_log("ready for connections").await;
        Self(port)
    }

    pub fn url(&self, user: &str) -> String {
        format!("mysql://{user}:{PASSWORD}@{}/shop", self.0.address())
    }
}
