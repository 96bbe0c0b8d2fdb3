//! Replacing files through drafts.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use descant_files::{Draft, Worth, replace};

fn write(path: &Path, text: &str) -> io::Result<()> {
    replace(path, |file| file.write_all(text.as_bytes()))
}

fn count(folder: &Path) -> usize {
    fs::read_dir(folder).unwrap().count()
}

#[test]
fn a_failed_write_leaves_the_old_file_and_no_draft() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("new/a");
    write(&path, "old").unwrap();
    replace(&path, |file| file.write_all(b"half").and(Err(io::Error::other("full")))).unwrap_err();
    assert_eq!(fs::read(&path).unwrap(), b"old");
    assert_eq!(count(&folder.path().join("new")), 1);
}

#[test]
fn the_draft_of_a_killed_writer_is_removed_by_the_next() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a");
    fs::write(folder.path().join(".a.descant-draft"), "a longer text").unwrap();
    assert!(Draft::exists(&path));
    write(&path, "new").unwrap();
    assert_eq!(fs::read(&path).unwrap(), b"new");
    assert!(!Draft::exists(&path) && count(folder.path()) == 1);
}

#[test]
fn writers_take_turns() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tally");
    let add_one = || {
        let draft = Draft::begin(&path, Worth::Reproducible).unwrap();
        draft.publish_bytes(&[fs::read(&path).unwrap_or_default(), vec![1]].concat()).unwrap();
    };
    std::thread::scope(|scope| (0..8).for_each(|_| _ = scope.spawn(|| (0..50).for_each(|_| add_one()))));
    assert_eq!((fs::read(&path).unwrap().len(), count(folder.path())), (400, 1));
}

#[test]
fn the_longest_name_can_be_written() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("é".repeat(127));
    write(&path, "text").unwrap();
    assert_eq!(fs::read(&path).unwrap(), b"text");
}

#[cfg(unix)]
#[test]
fn links_and_permissions_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let [real, link, circle] = ["real", "link", "circle"].map(|name| folder.path().join(name));
    symlink("real", &link).unwrap();
    write(&link, "first").unwrap();
    for mode in [0o600, 0o444, 0o775] {
        fs::set_permissions(&real, fs::Permissions::from_mode(mode)).unwrap();
        write(&link, &mode.to_string()).unwrap();
        assert!(link.is_symlink() && fs::read_to_string(&real).unwrap() == mode.to_string());
        assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, mode);
    }
    symlink("circle", &circle).unwrap();
    assert!(write(&circle, "text").unwrap_err().to_string().contains("circle"));
}
