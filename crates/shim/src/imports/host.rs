use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::Path;

use super::causes;
use crate::engine::Call;
use crate::home;
use crate::wit::host::{Folder, Host};

const LARGEST_FILE: u64 = 1 << 20;

impl Host for Call {
    fn path(&mut self, folder: Folder) -> String {
        self.folder(folder).display().to_string()
    }

    fn read(&mut self, folder: Folder, name: String) -> Result<Option<String>, String> {
        let path = self.folder(folder).join(name);
        let mut bytes = Vec::new();
        match File::open(&path).and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(format!("cannot read {}: {error}", path.display())),
            Ok(size) if size as u64 > LARGEST_FILE => Err(format!("{} is over 1 MiB. Shorten it", path.display())),
            Ok(_) => match encoding_rs::UTF_8.decode(&bytes) {
                (text, _, false) => Ok(Some(text.into_owned())),
                (.., true) => Err(format!("{} is not UTF-8 text. Save it again as UTF-8", path.display())),
            },
        }
    }

    fn write(&mut self, folder: Folder, name: String, text: String) -> Result<(), String> {
        home::replace(&self.folder(folder).join(name), text.as_bytes()).map_err(causes)
    }

    fn database(&mut self) -> String {
        self.shim.database.describe()
    }

    fn random(&mut self) -> u64 {
        self.shim.timer.clock.random()
    }

    fn log(&mut self, line: String) {
        crate::log(line);
    }

    fn panicked(&mut self, message: String) {
        self.panic = Some(message);
    }
}

impl Call {
    fn folder(&self, folder: Folder) -> &Path {
        match folder {
            Folder::State => &self.shim.home.state,
            Folder::Workspace => &self.shim.home.workspace,
        }
    }
}
