CREATE TABLE CS_Person (first_name text, last_name text, PRIMARY KEY (first_name, last_name));
CREATE TABLE Location (city text, street text, county text, number int);
CREATE TABLE Office (description text PRIMARY KEY, address int REFERENCES Location);
CREATE TABLE Professor (title text, belongs_to text REFERENCES Office, rank text) INHERITS (CS_Person);
CREATE TABLE Course (course_name text PRIMARY KEY, taught_by text REFERENCES Professor);
CREATE TABLE Student (year int, takes text REFERENCES Course, rank text) INHERITS (CS_Person);
