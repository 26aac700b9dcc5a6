-- Format 2. The code reads and writes columns by position, so they never change. A record's other fields go
-- into `extra`, as JSON without defaults. A `checksum` covers the columns before it, and `extra`.

CREATE TABLE devices (id INTEGER PRIMARY KEY, model TEXT, arch TEXT, units INTEGER, record TEXT, checksum INTEGER);

CREATE TABLE problems (
  id INTEGER PRIMARY KEY, op TEXT, type TEXT, out_type TEXT, trans_a TEXT, trans_b TEXT,
  side TEXT, uplo TEXT, diag TEXT, batch_kind TEXT, bias INTEGER, beta_zero INTEGER,
  m INTEGER, n INTEGER, k INTEGER, batch INTEGER, lda INTEGER, ldb INTEGER, ldc INTEGER, ldd INTEGER,
  stride_a INTEGER, stride_b INTEGER, stride_c INTEGER, stride_d INTEGER, checksum INTEGER, extra TEXT);
CREATE INDEX problems_by_layout ON problems (m, n, k, batch, lda, ldb, ldc, ldd, stride_a, stride_b, stride_c, stride_d);

CREATE TABLE workloads (id INTEGER PRIMARY KEY, name TEXT UNIQUE, date TEXT);
CREATE TABLE calls (
  workload_id INTEGER, position INTEGER, problem_id INTEGER, calls INTEGER, records INTEGER, recorded TEXT,
  PRIMARY KEY (workload_id, position)) WITHOUT ROWID;

CREATE TABLE kernels (
  id INTEGER PRIMARY KEY, name TEXT, arch TEXT, identity TEXT, record TEXT, resources TEXT,
  checksum INTEGER, compiler TEXT,
  UNIQUE (name, arch, identity));
CREATE TABLE kernel_code (kernel_id INTEGER PRIMARY KEY, code BLOB, checksum INTEGER);
CREATE TABLE kernel_sources (kernel_id INTEGER PRIMARY KEY, source TEXT, checksum INTEGER);

CREATE TABLE solutions (
  id INTEGER PRIMARY KEY, kernel_id INTEGER, plan TEXT, kernels TEXT, settings TEXT, checksum INTEGER,
  UNIQUE (kernel_id, plan, kernels, settings));

CREATE TABLE versions (id INTEGER PRIMARY KEY, compiler TEXT, driver TEXT, vendor TEXT);

CREATE TABLE measurements (
  device_id INTEGER, problem_id INTEGER, solution_id INTEGER, versions_id INTEGER,
  outcome TEXT, time_us REAL, samples INTEGER, checked INTEGER, detail TEXT, checksum INTEGER, extra TEXT,
  PRIMARY KEY (device_id, problem_id, solution_id, versions_id)) WITHOUT ROWID;

CREATE TABLE bests (
  device_id INTEGER, problem_id INTEGER, math TEXT, solution_id INTEGER, measured INTEGER,
  time_us REAL, spread REAL, samples INTEGER, vendor_us REAL, error REAL, checksum INTEGER,
  date TEXT, versions_id INTEGER, search TEXT, extra TEXT,
  PRIMARY KEY (device_id, problem_id, math)) WITHOUT ROWID;

CREATE TABLE winners (
  device_id INTEGER, problem_id INTEGER, math TEXT, solution_id INTEGER, measured INTEGER,
  time_us REAL, spread REAL, samples INTEGER, vendor_us REAL, error REAL, checksum INTEGER,
  date TEXT, versions_id INTEGER, search TEXT, extra TEXT,
  PRIMARY KEY (device_id, problem_id, math)) WITHOUT ROWID;

CREATE TABLE runners_up (
  device_id INTEGER, problem_id INTEGER, math TEXT, solution_id INTEGER, measured INTEGER,
  time_us REAL, spread REAL, samples INTEGER, vendor_us REAL, error REAL, checksum INTEGER,
  date TEXT, versions_id INTEGER, search TEXT, extra TEXT,
  PRIMARY KEY (device_id, problem_id, math)) WITHOUT ROWID;

CREATE TABLE fallbacks (
  device_id INTEGER, name TEXT, solution_id INTEGER, checksum INTEGER,
  PRIMARY KEY (device_id, name)) WITHOUT ROWID;

CREATE TABLE pins (
  device_id INTEGER, problem_id INTEGER, solution_id INTEGER, checksum INTEGER, date TEXT,
  PRIMARY KEY (device_id, problem_id)) WITHOUT ROWID;

-- A row's checksum cannot show that the row is gone, but the sum of its table's checksums can. Triggers keep
-- the sums, so users may still delete rows.
CREATE TABLE totals (devices INTEGER, winners INTEGER, fallbacks INTEGER, pins INTEGER, runners_up INTEGER DEFAULT 0);
INSERT INTO totals VALUES (0, 0, 0, 0, 0);
CREATE TRIGGER device_in AFTER INSERT ON devices BEGIN UPDATE totals SET devices = devices + new.checksum; END;
CREATE TRIGGER device_out AFTER DELETE ON devices BEGIN UPDATE totals SET devices = devices - old.checksum; END;
CREATE TRIGGER winner_in AFTER INSERT ON winners BEGIN UPDATE totals SET winners = winners + new.checksum; END;
CREATE TRIGGER winner_out AFTER DELETE ON winners BEGIN UPDATE totals SET winners = winners - old.checksum; END;
CREATE TRIGGER runner_up_in AFTER INSERT ON runners_up
  BEGIN UPDATE totals SET runners_up = runners_up + new.checksum; END;
CREATE TRIGGER runner_up_out AFTER DELETE ON runners_up
  BEGIN UPDATE totals SET runners_up = runners_up - old.checksum; END;
CREATE TRIGGER fallback_in AFTER INSERT ON fallbacks
  BEGIN UPDATE totals SET fallbacks = fallbacks + new.checksum; END;
CREATE TRIGGER fallback_out AFTER DELETE ON fallbacks
  BEGIN UPDATE totals SET fallbacks = fallbacks - old.checksum; END;
CREATE TRIGGER pin_in AFTER INSERT ON pins BEGIN UPDATE totals SET pins = pins + new.checksum; END;
CREATE TRIGGER pin_out AFTER DELETE ON pins BEGIN UPDATE totals SET pins = pins - old.checksum; END;
