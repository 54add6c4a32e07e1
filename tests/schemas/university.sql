CREATE TABLE Department (dept_code INT PRIMARY KEY, dept_name VARCHAR(80), budget INT);
CREATE TABLE Room (room_code INT PRIMARY KEY, seats_number INT, notes TEXT);
CREATE TABLE Section (
    section_name VARCHAR(80) PRIMARY KEY,
    section_number INT UNIQUE,
    length INT,
    room_code INT REFERENCES Room
);
CREATE TABLE Research_Staff (
    name VARCHAR(80) PRIMARY KEY,
    relation VARCHAR(20),
    e_mail VARCHAR(80),
    dept_code INT,
    section_code INT REFERENCES Section (section_number)
);
CREATE TABLE School_Member (name VARCHAR(80) PRIMARY KEY, faculty VARCHAR(80), year INT);
ALTER TABLE Research_Staff ADD FOREIGN KEY (dept_code) REFERENCES Department (dept_code);
